#include "tune/outcome.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "support/text.hpp"

namespace cp::tune {
namespace {

constexpr size_t rows_shown = 10;

std::string fixed(double value, int decimals, int width = 0) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);
  text.imbue(std::locale::classic());
  text << std::fixed << std::setprecision(decimals) << std::setw(width) << value;
  return text.str();
}

std::string conclusion(const Space& space, const Verdict& verdict) {
  if (space.choices().empty()) return "The default stays: no operand can take a policy.";
  if (verdict.speedup == 1) return "The default stays: no gain is beyond the noise and the least asked for.";
  return cat(space.label(verdict.winner), ": ", fixed(verdict.speedup, 3), "x in a fresh round.");
}

// The best few, and then the default, the winner, the worst and the wrong ones wherever they rank.
std::string table(const Space& space, const Verdict& verdict, double seconds) {
  const auto count = [&](cp_candidate_state_t state) -> size_t {
    return std::ranges::count(verdict.ranking, state, &Score::state);
  };
  const size_t timed = count(CP_CANDIDATE_STATE_TIMED);
  std::string text = "rank  speedup   time (us)  policies\n";
  for (size_t rank = 0; rank < verdict.ranking.size(); ++rank) {
    const Score& score = verdict.ranking[rank];
    const bool unchanged = std::ranges::all_of(score.candidate, std::logical_not());
    if (score.state == CP_CANDIDATE_STATE_WRONG) {
      text += cat("   -  wrong outputs        ", space.label(score.candidate), '\n');
    } else if (rank < timed &&
               (rank < rows_shown || rank + 1 == timed || unchanged || score.candidate == verdict.winner)) {
      text += cat(fixed(double(rank + 1), 0, 4), fixed(score.speedup, 3, 8), 'x',
                  fixed(score.seconds * 1e6, 1, 12), "  ", space.label(score.candidate), '\n');
    }
  }
  return cat(text, "Candidates: ", timed, " timed, ", count(CP_CANDIDATE_STATE_DUPLICATE),
             " with another's code, ", count(CP_CANDIDATE_STATE_WRONG), " wrong; ", fixed(seconds, 1), " s",
             verdict.cut_short ? ", stopped at the time limit" : "", ".\n", conclusion(space, verdict), '\n');
}

std::string lines(const std::vector<std::string>& policies, const std::string& prefix = "") {
  std::string text;
  for (const std::string& policy : policies) text += cat(prefix, policy, '\n');
  return text;
}

}  // namespace
}  // namespace cp::tune

cp_tuning_s::cp_tuning_s(const cp::tune::Job& job, const cp::tune::Space& space,
                         const cp::tune::DeviceTrials& trials, const cp::tune::Verdict& verdict,
                         double seconds) {
  using namespace cp::tune;
  for (const Score& score : verdict.ranking)
    candidates_.push_back(
        {keep(lines(trials.policies(score.candidate))), score.state, score.seconds, score.speedup});
  const std::vector<std::string> winner = trials.policies(verdict.winner);
  info.policies = keep(lines(winner));
  info.policy_file =
      keep(cp::cat("version 1\n# Tuned on ", job.device.name(), ". ", conclusion(space, verdict), '\n',
                   lines(winner, cp::cat(job.device.target(), ' '))));
  info.table = keep(table(space, verdict, seconds));
  info.speedup = verdict.speedup;
  info.seconds = seconds;
  info.candidate_count = candidates_.size();
  info.candidates = candidates_.data();
}
