#include "tune/outcome.hpp"

#include <algorithm>

#include "support/decimals.hpp"

namespace cp::tune {
namespace {

constexpr size_t kRowsOfOneSearch = 10;
constexpr size_t kRowsOfEachSearch = 3;

std::string to_string(const cp_tune_ratio_t& ratio) {
  return cat(fixed(ratio.value, 3), "x (", fixed(ratio.low, 3), "x to ", fixed(ratio.high, 3), "x)");
}

std::string counted(size_t count, const char* noun) { return cat(count, ' ', noun, count == 1 ? "" : "s"); }

std::string why_nothing_was_tried(const Findings& findings) {
  if (findings.searches.empty())
    return findings.too_small ? "no kernel takes enough of the time"
                              : "no search has found a policy worth proving";
  const auto had_choices = [](const Findings::Search& search) { return search.ranking.size() > 1; };
  return std::ranges::any_of(findings.searches, had_choices) ? "no policy that was tried is faster"
                                                             : "no operand can take a policy";
}

std::string conclusion(const Plan& plan, const Findings& findings) {
  const Proof& proof = findings.proof;
  const std::string name = label(proof.lines);
  switch (proof.result) {
    case Proof::Result::untried:
      if (proof.lines.empty()) return cat("The default stays: ", why_nothing_was_tried(findings), '.');
      return cat(name, ": found by the search, and not proved.");
    case Proof::Result::unfit:
      return cat("The default stays: ", name, " did not load, or gave wrong outputs.");
    case Proof::Result::no_gain:
      return cat("The default stays: ", name, " gave ", to_string(proof.gain),
                 ", which is not beyond both the noise and the least gain asked for.");
    case Proof::Result::only_warm:
      return cat("The default stays: ", name,
                 " gains only while its data is still in the cache from the run ",
                 "before. If your program does run it back to back, tune it as repeatable.");
    case Proof::Result::proved:
      break;
  }
  const bool cold_is_less = (plan.flags & CP_TUNE_COLD) && proof.cold.value < proof.gain.value;
  return cat(name, ": ", to_string(cold_is_less ? proof.cold : proof.gain), '.');
}

// A sentence a line.
Strings verdict_lines(const Plan& plan, const Findings& findings) {
  const Proof& proof = findings.proof;
  Strings lines{conclusion(plan, findings)};
  if (proof.loads) {
    lines.push_back(cat("Intervals are 95%, from ", proof.loads, " fresh loads. Plain against plain gave ",
                        to_string(proof.control), '.'));
  }
  if (!proof.dropped.empty()) lines.push_back(cat("Dropped, as adding nothing: ", label(proof.dropped), '.'));
  lines.emplace_back(plan.flags & CP_TUNE_AMONG_NEIGHBOURS
                         ? "Timed among its real neighbours."
                         : "Timed alone, so between other kernels the result may differ.");
  if (proof.cold.value > 0) {
    lines.push_back(cat("Back to back it gave ", to_string(proof.gain), ", and from a cold cache ",
                        to_string(proof.cold), '.'));
  }
  if (findings.too_small)
    lines.push_back(cat("Too small to matter: ", counted(findings.too_small, "kernel"), '.'));
  if (findings.too_late)
    lines.push_back(cat("Not searched, as time ran out: ", counted(findings.too_late, "kernel"), '.'));
  return lines;
}

size_t count(const Findings::Search& search, cp_candidate_state_t state) {
  return std::ranges::count(search.ranking, state, &Findings::Candidate::state);
}

// The best few, and then the default, the pick, the worst and the wrong ones wherever they rank.
std::string rows(const Findings::Search& search, size_t best_few) {
  const size_t timed = count(search, CP_CANDIDATE_STATE_TIMED);
  std::string text;
  for (size_t rank = 0; rank < search.ranking.size(); ++rank) {
    const Findings::Candidate& row = search.ranking[rank];
    if (row.state == CP_CANDIDATE_STATE_WRONG) {
      text += cat("   -  wrong outputs        ", label(row.lines), '\n');
    } else if (rank < timed &&
               (rank < best_few || rank + 1 == timed || row.lines.empty() || row.lines == search.best)) {
      text += cat(fixed(double(rank + 1), 0, 4), fixed(row.speedup, 3, 8), 'x',
                  fixed(row.seconds * 1e6, 1, 12), "  ", label(row.lines), '\n');
    }
  }
  return text;
}

std::string table(const Findings& findings) {
  if (findings.searches.empty()) return "";
  Strings rankings;
  for (const Findings::Search& search : findings.searches)
    rankings.push_back(rows(search, findings.searches.size() == 1 ? kRowsOfOneSearch : kRowsOfEachSearch));
  const auto total = [&](cp_candidate_state_t state) {
    size_t sum = 0;
    for (const Findings::Search& search : findings.searches) sum += count(search, state);
    return sum;
  };
  const size_t refused = total(CP_CANDIDATE_STATE_REFUSED);
  return cat("rank  speedup   time (us)  policies\n", join(rankings, "\n"),
             "Candidates: ", total(CP_CANDIDATE_STATE_TIMED), " timed, ", total(CP_CANDIDATE_STATE_DUPLICATE),
             " with another's code, ", total(CP_CANDIDATE_STATE_WRONG), " wrong",
             refused ? cat(", ", refused, " refused") : "", "; ", fixed(findings.seconds, 1), " s",
             findings.cut_short ? ", stopped at the time limit" : "", ".\n");
}

// `cpctl tune -- PROGRAM` uses an offline device, which knows the GPU's target but not its name.
std::string tuned_on(const Device& device) {
  return device.property(CP_DEVICE_PROPERTY_OFFLINE) ? device.target() : device.name();
}

// Launch sizes and shares came with version 2.
int file_version(const Plan& plan, const Lines& lines) {
  const auto is_new = [&](const Line& line) {
    return plan.kernels[line.kernel].max_blocks > 0 || line.rule.find('%') != std::string::npos;
  };
  return std::ranges::any_of(lines, is_new) ? 2 : 1;
}

}  // namespace
}  // namespace cp::tune

cp_tuning_s::cp_tuning_s(const cp::tune::Plan& plan, const cp::tune::Findings& findings) {
  using namespace cp;
  using namespace cp::tune;
  const Lines winner = findings.winner(plan);
  for (size_t index = 0; index < plan.kernels.size(); ++index)
    kernels_.push_back({keep(plan.kernels[index].name), keep(rules_of(winner, index)), false, 1});
  for (const Findings::Search& search : findings.searches) {
    for (const Findings::Candidate& one : search.ranking)
      candidates_.push_back({keep(plan.text(one.lines, false)), one.state, one.seconds, one.speedup});
    for (const size_t index : search.kernels) {
      kernels_[index].searched = true;
      kernels_[index].speedup = search.speedup;
    }
  }
  std::ranges::stable_sort(candidates_, std::greater(), &cp_tune_candidate_t::speedup);

  const Proof& proof = findings.proof;
  const Strings sentences = verdict_lines(plan, findings);
  verdict = {.text = keep(cat(join(sentences, "\n"), '\n')),
             .proved = proof.result == Proof::Result::proved,
             .among_neighbours = (plan.flags & CP_TUNE_AMONG_NEIGHBOURS) != 0,
             .gain = proof.gain,
             .control = proof.control,
             .cold = proof.cold,
             .loads = uint32_t(proof.loads),
             .dropped = keep(plan.text(proof.dropped, true)),
             .kernel_count = uint32_t(kernels_.size()),
             .kernels = kernels_.data()};
  info = {.policies = keep(plan.text(winner, true)),
          .policy_file = keep(cat("version ", file_version(plan, winner), "\n# Tuned on ",
                                  tuned_on(plan.device), ". ", join(sentences, "\n# "), '\n',
                                  plan.text(winner, true, cat(plan.device.target(), ' ')))),
          .table = keep(table(findings) + verdict.text),
          .speedup = proof.speedup,
          .seconds = findings.seconds,
          .candidate_count = uint32_t(candidates_.size()),
          .candidates = candidates_.data()};
}
