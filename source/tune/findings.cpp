#include "tune/findings.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "support/error.hpp"
#include "tune/space.hpp"

namespace cp::tune {
namespace {

constexpr double kSecondsPerKernel = 6;
constexpr double kClockTick = 1e-9;
constexpr double kSamplesPerCandidate = 6;  // Three to screen it, and as many left for the finalists.
// Policies hardly ever halve a kernel's time, so a smaller one cannot gain the least that is asked for.
constexpr double kLeastShareInGains = 2;

// Whether each of the caller's choices has changed some code as asked, or was only ever refused.
using Honoured = std::map<std::string, bool>;

// Gives the search a space's candidates, each on top of the lines found so far.
class SpaceTrials final : public Trials {
 public:
  SpaceTrials(const Space& space, Bench& bench, Lines base, std::string subject, double deadline,
              Honoured& honoured)
      : space_(space),
        bench_(bench),
        base_(std::move(base)),
        subject_(std::move(subject)),
        deadline_(deadline),
        honoured_(honoured) {}

  std::vector<cp_candidate_state_t> admit(const std::vector<Candidate>& candidates) override {
    std::vector<Lines> additions(candidates.size());
    std::ranges::transform(candidates, additions.begin(), [&](const auto& one) { return space_.lines(one); });
    const std::vector<Copy> copies = bench_.admit(base_, additions);
    std::vector<cp_candidate_state_t> states;
    for (size_t index = 0; index < candidates.size(); ++index) {
      const Candidate& candidate = candidates[index];
      const Copy& copy = copies[index];
      const bool built = copy.state != CP_CANDIDATE_STATE_REFUSED;
      const bool distinct = built && (!copy.hash || hashes_.insert(copy.hash).second);
      states.push_back(built && !distinct ? CP_CANDIDATE_STATE_DUPLICATE : copy.state);
      if (states.back() == CP_CANDIDATE_STATE_TIMED) {
        copies_[candidate] = copy;
      } else if (additions[index].empty()) {
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT,
             "the load callback rejects code that it took before: ", label(base_));
      }
      if (additions[index].size() == 1) {
        const bool strict = built && additions[index] == space_.lines(candidate);
        honoured_[space_.policy(std::ranges::max(candidate))] |= strict || distinct;
      }
      lines_[candidate] = additions[index];
    }
    return states;
  }

  std::vector<double> time(const std::vector<Candidate>& turns) override {
    std::vector<const Copy*> copies(turns.size());
    std::ranges::transform(turns, copies.begin(), [&](const Candidate& one) { return &copies_.at(one); });
    return bench_.time(copies);
  }

  std::optional<std::vector<double>> time_afresh(const std::vector<Candidate>& candidates) override {
    copies_.clear();
    std::vector<Lines> codes(candidates.size());
    std::ranges::transform(candidates, codes.begin(),
                           [&](const Candidate& one) { return base_ + lines(one); });
    return bench_.time_afresh(codes);
  }

  bool out_of_time() const override { return bench_.now() > deadline_; }

  double affordable() override {
    if (bench_.has_quick_timer()) return Trials::affordable();
    if (sample_seconds_ == 0) {
      const double start = bench_.now();
      bench_.time({&copies_.begin()->second});
      sample_seconds_ = std::max(bench_.now() - start, kClockTick);
    }
    return (deadline_ - bench_.now()) / (kSamplesPerCandidate * sample_seconds_);
  }

  void show(const cp_tune_progress_t& progress) override {
    bench_.show(cat(subject_, progress.stage).c_str(), progress.done, progress.total, progress.speedup);
  }

  // An admitted candidate's, with best_effort if it needs that.
  const Lines& lines(const Candidate& candidate) const { return lines_.at(candidate); }

 private:
  const Space& space_;
  Bench& bench_;
  Lines base_;
  std::string subject_;
  double deadline_;
  double sample_seconds_ = 0;  // What one costs.
  Honoured& honoured_;
  std::map<Candidate, Lines> lines_;
  std::map<Candidate, Copy> copies_;
  std::set<uint64_t> hashes_;
};

// Kernels that are searched as one.
struct Group {
  std::vector<size_t> kernels;
  double weight;  // Its claim on the time.
  Space space;
};

// The largest first. A kernel whose share is unknown counts as an average one.
std::vector<Group> groups_of(const Plan& plan, Findings& findings) {
  std::vector<size_t> wanted;
  for (size_t index = 0; index < plan.kernels.size(); ++index) {
    const Plan::Kernel& kernel = plan.kernels[index];
    if (kernel.found) continue;
    if (kernel.share > 0 && kernel.share < kLeastShareInGains * plan.min_gain) {
      ++findings.too_small;
    } else {
      wanted.push_back(index);
    }
  }
  if (plan.together) return {Group{wanted, 1, Space(plan, wanted)}};
  const auto weight = [&](size_t index) {
    return plan.kernels[index].share > 0 ? plan.kernels[index].share : 1 / double(plan.kernels.size());
  };
  std::ranges::stable_sort(wanted, std::greater(), weight);
  std::vector<Group> groups;
  groups.reserve(wanted.size());
  for (const size_t index : wanted) groups.push_back({{index}, weight(index), Space(plan, {index})});
  return groups;
}

void require_reach(const Plan& plan, const std::vector<Group>& groups) {
  for (const std::string& choice : plan.choices) {
    const auto offers = [&](const Group& group) { return group.space.offers(choice); };
    if (!groups.empty() && std::ranges::none_of(groups, offers))
      fail(CP_RESULT_ERROR_INVALID_POLICY, plan.entry, ": the choice '", choice, "' reaches no operand");
  }
}

void require_honoured(const Plan& plan, const Honoured& honoured) {
  for (const std::string& choice : plan.choices) {
    if (honoured.contains(choice) && !honoured.at(choice))
      fail(CP_RESULT_ERROR_UNSUPPORTED, plan.entry, ": no operand can take the choice '", choice, "'");
  }
}

// The caller's `found` rules, with best_effort where they need it.
Lines given_lines(const Plan& plan, Bench& bench) {
  Lines lines;
  for (size_t index = 0; index < plan.kernels.size(); ++index) {
    const std::string found = plan.kernels[index].found.value_or("");
    for (const std::string_view piece : split(found, '\n')) {
      const std::string rule(trim(piece));
      if (!rule.empty()) lines.push_back(plan.line(index, rule, rule));
    }
  }
  if (lines.empty()) return lines;
  std::vector<Lines> codes{lines};
  bench.admit({}, codes);
  return codes.front();
}

}  // namespace

Lines Findings::winner(const Plan& plan) const {
  return proof.result == Proof::Result::proved || (plan.flags & CP_TUNE_SEARCH_ONLY) ? proof.lines : Lines{};
}

Findings find_and_prove(const Plan& plan, Runner& runner, double start) {
  Findings findings;
  const std::vector<Group> groups = groups_of(plan, findings);
  require_reach(plan, groups);
  double weight_left = 0;
  size_t kernel_count = 0;
  for (const Group& group : groups) {
    weight_left += group.weight;
    kernel_count += group.kernels.size();
  }
  const bool exhaustive = plan.flags & CP_TUNE_EXHAUSTIVE;
  const double budget =
      plan.max_seconds > 0 ? plan.max_seconds : kSecondsPerKernel * double(std::max<size_t>(kernel_count, 1));
  const double deadline = exhaustive ? std::numeric_limits<double>::infinity() : start + budget;

  Bench bench(plan, runner);
  Lines lines = given_lines(plan, bench);
  Honoured honoured;
  double expected = 1;
  for (const Group& group : groups) {
    const double now = bench.now();
    if (now > deadline && !findings.searches.empty()) {
      findings.too_late += group.kernels.size();
      continue;
    }
    const std::string subject = groups.size() > 1 ? cat(plan.kernels[group.kernels[0]].label, ": ") : "";
    SpaceTrials trials(group.space, bench, lines, subject,
                       now + (deadline - now) * group.weight / weight_left, honoured);
    weight_left -= group.weight;
    const Proposal proposal = search(group.space.choices(), trials, plan.tie(), exhaustive);
    Findings::Search done{group.kernels, {}, trials.lines(proposal.best), proposal.speedup};
    for (const Score& score : proposal.ranking)
      done.ranking.push_back({trials.lines(score.candidate), score.state, score.seconds, score.speedup});
    lines = lines + done.best;
    expected *= done.speedup;
    findings.cut_short |= proposal.cut_short;
    findings.searches.push_back(std::move(done));
  }
  require_honoured(plan, honoured);

  // The proof has what the search left of the time, and at least half as much as the search had.
  const double proof_deadline = std::max(start + budget, groups.empty() ? 0 : bench.now() + budget / 2);
  findings.proof = plan.flags & CP_TUNE_SEARCH_ONLY ? Proof{.lines = lines}
                                                    : prove(plan, bench, lines, expected, proof_deadline);
  findings.seconds = bench.now() - start;
  return findings;
}

}  // namespace cp::tune
