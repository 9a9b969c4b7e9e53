// cpctl tune -- PROGRAM
#include <algorithm>
#include <cmath>
#include <iostream>

#include "policy/syntax/names.hpp"
#include "policy/syntax/rule.hpp"
#include "support/decimals.hpp"
#include "tools/outputs.hpp"
#include "tools/policy_file.hpp"
#include "tools/program/child.hpp"
#include "tools/program/deployment.hpp"
#include "tools/program/trials.hpp"
#include "tools/status.hpp"

namespace cp::tools {
namespace {

constexpr double usual_limit_seconds = 55;
constexpr double usual_limit_runs = 25;
constexpr double plain_runs = 2;
// What the tuner does however little time it has: one batch of candidates, some rounds of finalists, and the
// rounds of the proof, in which a file meets two copies of plain code.
constexpr double batch_candidates = 33;
constexpr double finalists = 9;
constexpr double final_rounds = 3;
constexpr double proof_candidates = 3;
constexpr double least_proof_rounds = 6;
// Before those, if there are several lines: the rounds that drop idle ones.
constexpr double least_pruning_rounds = 3;
constexpr double usual_proof_runs = 11;
// After the search, code is assembled to check the lines, twice with many clones to drop idle ones, for the
// proof, and for the cache. That takes about as long as this many builds with one clone.
constexpr double proof_builds = 6;
// A verdict can be nearly this far from what a profiler shows, so a smaller gain may be none.
constexpr double least_sure_gain = 0.02;
// About what `cpctl exec` costs on the host, which the kernels' times do not show.
constexpr double exec_launch_seconds = 50e-9;
constexpr double exec_start_seconds = 0.01;
// The tuner passes over a kernel whose share of the time is less than this many least gains.
constexpr double least_share_in_gains = 2;
// Unless a limit is given, a kernel is worth two runs for each percent of its share.
constexpr double runs_for_whole_share = 200;
// The part of the least gain that the search must find for a proof to be worth its runs.
constexpr double least_promise = 0.8;
// Runs differ by less than this.
constexpr double notable_slowdown = 1.03;

class ProgramTuner {
 public:
  ProgramTuner(const TuneCommand& command, const Strings& program)
      : command_(command), runs_(program), run_seconds_(runs_.seconds()) {
    limit_ = command.max_seconds > 0 ? command.max_seconds
                                     : std::max(usual_limit_seconds, usual_limit_runs * run_seconds_);
  }

  void run() {
    if (runs_.profile().seconds() == 0)
      throw Failure(exit_failed, "the program launched no kernel in sight of cpctl");
    std::cout << runs_.profile().table(run_seconds_);
    std::cout << "To be kept, they must make all kernels together " << fixed(100 * least_gain(), 2)
              << "% faster, so kernels with under " << fixed(100 * least_share(), 1)
              << "% of the time are not searched.\n";
    choose_kernels();
    if (kernels_.empty()) return keep_default("no kernel was searched");
    Strings shown(names_.size());
    std::ranges::transform(names_, shown.begin(), short_name);
    std::cout << "Searching " << join(shown) << ", for about " << std::lround(limit_) << " s at most.\n"
              << std::flush;
    runs_.repeat_plainly();
    time_builds();
    finish(prove(search()));
  }

 private:
  const Unit& unit_of(const KernelUse& use) const { return runs_.profile()[use.unit]; }
  const ShownImage& image_of(const KernelUse& use) const {
    return *runs_.images().find(*unit_of(use).images.begin());
  }
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  // Unless the user gives it, it also pays for what `cpctl exec` adds to each launch.
  double least_gain() const {
    if (command_.min_gain_percent > 0) return command_.min_gain_percent / 100;
    const Profile& profile = runs_.profile();
    return least_sure_gain + double(profile.launches()) * exec_launch_seconds / profile.seconds();
  }

  double least_share() const { return least_share_in_gains * least_gain(); }

  // The runs until each candidate has had a turn at a kernel. A turn takes two launches at least for each
  // kernel in the comparison. If those run one after another, this kernel supplies all of a turn's launches.
  double runs_for(double candidates, const KernelUse& use, size_t kernel_count = 1) const {
    const uint64_t turns = runs_.profile()[use.main_unit].launches / (2 * kernel_count);
    return std::ceil(candidates / double(std::max<uint64_t>(turns, 1)));
  }

  double least_search_runs(const KernelUse& use) const {
    return runs_for(batch_candidates, use) + final_rounds * runs_for(finalists, use);
  }

  // A round of the proof takes several runs if a kernel is rare, or has both long and short launches.
  double runs_in_round(const std::vector<KernelUse>& kernels) const {
    double most = 1;
    for (const KernelUse& use : kernels) {
      const bool banded = runs_.profile()[use.main_unit].usual.has_several_large_bands();
      most = std::max(most, banded ? runs_for_all_bands : runs_for(proof_candidates, use, kernels.size()));
    }
    return most;
  }

  // Its name in the source, if that means no other kernel.
  std::string name_for(const std::string& symbol) const {
    const std::string name = policy::display_name(symbol);
    std::set<std::string> meant;
    for (uint64_t number = preload::first_shown_image; const ShownImage* image = runs_.images().find(number);
         ++number) {
      if (!image->obstacle.empty()) continue;
      for (const cp_kernel_info_t& kernel : image->plain.kernels(image->device))
        if (policy::matches(name, kernel.symbol)) meant.emplace(kernel.symbol);
    }
    for (const KernelUse& use : runs_.profile().uses())
      if (policy::matches(name, unit_of(use).symbol)) meant.insert(unit_of(use).symbol);
    return meant == std::set{symbol} && name.find_first_of("\"*?#") == std::string::npos ? name : symbol;
  }

  // The largest that can be reached, as far as the time lasts.
  void choose_kernels() {
    double runs = plain_runs;
    for (const KernelUse& use : runs_.profile().uses()) {
      const Unit& unit = unit_of(use);
      if (!unit.obstacle.empty() || use.seconds < least_share() * runs_.profile().seconds()) continue;
      const std::string name = name_for(unit.symbol);
      std::vector<KernelUse> with_it = kernels_;
      with_it.push_back(use);
      const double rounds = least_proof_rounds + (kernels_.empty() ? 0 : least_pruning_rounds);
      const double own_runs = least_search_runs(use);
      const double needed = (runs + own_runs + rounds * runs_in_round(with_it)) * run_seconds_;
      const bool too_rare = command_.max_seconds == 0 &&
                            own_runs > runs_for_whole_share * use.seconds / runs_.profile().seconds();
      if (!kernels_.empty() && image_of(use).device.get() != image_of(kernels_[0]).device.get()) {
        std::cout << "Not searched: " << short_name(name) << ", which runs on another kind of GPU.\n";
      } else if (needed > limit_ || too_rare) {
        std::cout << "Not searched: " << short_name(name) << ", which needs --max-seconds "
                  << std::lround(2 * needed + 1) << ".\n";
      } else {
        runs += own_runs;
        kernels_.push_back(use);
        names_.push_back(name);
      }
    }
  }

  // A large module can take longer to assemble than the program takes to run.
  void time_builds() {
    std::map<uint64_t, BuildOptions> builds;
    for (const KernelUse& use : kernels_) {
      for (const uint64_t number : unit_of(use).images) {
        const ShownImage& image = *runs_.images().find(number);
        // Any clone will do. Without one, nothing would be assembled.
        for (const cp_operand_info_t& operand : image.plain.operands(image.device)) {
          if (operand.kernel != unit_of(use).symbol || operand.loads + operand.stores == 0) continue;
          const std::string line = line_to_try(operand.kernel, cat(operand.path, "=stream"));
          builds.try_emplace(number,
                             BuildOptions{.variants = {{"timed", {line}}}, .flags = CP_BUILD_NO_CACHE});
        }
      }
    }
    const double start = elapsed();
    for (const auto& [number, options] : builds) runs_.images().find(number)->build(options);
    build_seconds_ = elapsed() - start;
  }

  // Searches if `found` is empty. Otherwise that has the rules of each kernel, and this proves them.
  Tuning tune(const Strings& found, double seconds) {
    std::vector<cp_tune_kernel_t> kernels;
    kernels.reserve(kernels_.size());
    for (size_t index = 0; index < kernels_.size(); ++index) {
      const KernelUse& use = kernels_[index];
      kernels.push_back({.name = names_[index].c_str(),
                         .program = image_of(use).plain.get(),
                         .symbol = unit_of(use).symbol.c_str(),
                         .found = found.empty() ? nullptr : found[index].c_str(),
                         .share = std::min(1.0, use.seconds / runs_.profile().seconds()),
                         .min_blocks = use.min_blocks,
                         .max_blocks = use.max_blocks});
    }
    const std::vector<const char*> choices = c_strings(command_.choices);
    return Trials(runs_, kernels_)
        .tune({.device = image_of(kernels_[0]).device.get(),
               .kernel_count = uint32_t(kernels.size()),
               .kernels = kernels.data(),
               .choice_count = found.empty() ? uint32_t(choices.size()) : 0,
               .choices = choices.data(),
               .min_gain = least_gain(),
               .max_seconds = std::max(seconds, 1e-3),
               .flags = CP_TUNE_AMONG_NEIGHBOURS | (found.empty() ? uint32_t{CP_TUNE_SEARCH_ONLY} : 0)});
  }

  // Returns the rules of each kernel.
  Strings search() {
    const double left = limit_ - elapsed();
    const double proof_runs =
        std::max(usual_proof_runs, (least_pruning_rounds + least_proof_rounds) * runs_in_round(kernels_));
    const double finalists_seconds = (final_rounds + 1) * run_seconds_ + build_seconds_;
    const double until_proof = left - proof_runs * run_seconds_ - proof_builds * build_seconds_;
    const double seconds = std::max(left / 3, std::min(left * 2 / 3, until_proof - finalists_seconds));
    // The search reads the clock only between batches, and one of a rare kernel takes many runs.
    runs_.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(
                                        std::max(until_proof, seconds + finalists_seconds)));
    const Tuning tuning = tune({}, seconds);
    runs_.deadline = Clock::time_point::max();
    const cp_tuning_verdict_t verdict = tuning.verdict();
    Strings found;
    double expected = 1;
    for (size_t index = 0; index < kernels_.size(); ++index) {
      if (verdict.kernels[index].searched) {
        searched_.push_back({names_[index], kernels_[index].min_blocks, kernels_[index].max_blocks});
      } else {
        std::cout << "Not searched: " << short_name(names_[index]) << ", as time ran out.\n";
      }
      found.push_back(with_needed_best_effort(kernels_[index], verdict.kernels[index].rules));
      expected *= verdict.kernels[index].speedup;
    }
    // The search's figure errs on the high side, so a proof could only refuse these.
    if (expected < 1 + least_gain() * least_promise) return Strings(found.size());
    return found;
  }

  // The search builds every rule with best_effort. This adds that to the rules that could be refused without
  // it: those for an operand with an access that did not take the policy, or that may be another operand's.
  std::string with_needed_best_effort(const KernelUse& use, std::string_view rules) const {
    if (trim(rules).empty()) return "";
    const std::string& symbol = unit_of(use).symbol;
    const std::vector<std::string_view> lines = split(trim(rules), '\n');
    BuildOptions options;
    for (const std::string_view rule : lines) options.policies.push_back(line_to_try(symbol, rule));
    std::set<std::string, std::less<>> doubtful;
    for (const uint64_t number : unit_of(use).images) {
      const ShownImage& image = *runs_.images().find(number);
      const Program built = image.build_quickly(options);
      for (const cp_report_entry_t& entry : built.report(image.device))
        if (entry.outcome != CP_OUTCOME_APPLIED && entry.outcome != CP_OUTCOME_PRESERVED)
          doubtful.emplace(entry.operand);
      for (const cp_operand_info_t& operand : image.plain.operands(image.device))
        if (operand.uncertain && operand.kernel == symbol) doubtful.emplace(operand.path);
    }
    std::string text;
    for (const std::string_view rule : lines)
      text += cat(rule, doubtful.contains(rule.substr(0, rule.find('='))) ? ",best_effort\n" : "\n");
    return text;
  }

  Tuning prove(const Strings& found) {
    return tune(found, limit_ - elapsed() - runs_.seconds() - build_seconds_);
  }

  void finish(const Tuning& tuning) {
    const cp_tuning_verdict_t verdict = tuning.verdict();
    if (verdict.proved && !beats_own_code(verdict.gain)) return;
    std::cout << (verdict.loads ? verdict.text
                                : "The default stays: no policy that was tried gains enough.\n");
    std::cout << "The program ran " << runs_.count() << " times in " << std::lround(elapsed()) << " s."
              << (verdict.proved ? " The gain is in the time of all its kernels together.\n" : "\n");
    if (verdict.proved) say_if_the_run_is_too_short(verdict.gain.value);
    if (command_.output.empty()) {
      std::cout << tuning.info().policies;
      return;
    }
    write_file(command_.output, merged_policy_file(command_.output, tuning.info(),
                                                   image_of(kernels_[0]).device.target(), false, searched_));
    if (verdict.proved && is_file(command_.output)) fill_cache();
  }

  // Such lines are kept, since users are asked to tune a short job in place of their long one.
  void say_if_the_run_is_too_short(double gain) const {
    const double saved = runs_.profile().seconds() * (1 - 1 / gain);
    if (saved >= exec_start_seconds) return;
    std::cout << "That saves " << fixed(saved * 1e3, 2) << " ms of this run, and cpctl exec may add "
              << exec_start_seconds * 1e3
              << " ms or more to a start, so the lines may pay only in longer runs.\n";
  }

  // The CUDA runtime loads code at its first launch, often inside what the program times. So the first
  // `cpctl exec` with the file should find its builds in the cache.
  void fill_cache() const {
    try {
      Deployment deployment({}, {command_.output});
      for (const KernelUse& use : kernels_)
        for (const uint64_t number : unit_of(use).images)
          deployment.load(runs_.images().find(number)->request);
    } catch (const std::runtime_error& error) {
      std::cerr << "cpctl: warning: cpctl exec will not take this file: " << trim(error.what()) << '\n';
    }
  }

  // Plain code in a comparison is assembled again, perhaps by another release than the program's was.
  bool beats_own_code(const cp_tune_ratio_t& gain) {
    const double slowdown = runs_.slowdown_by_assembling();
    if (slowdown < notable_slowdown) return true;
    std::cout
        << "Assembled again, with no policy, the kernels took " << std::lround(100 * (slowdown - 1))
        << "% longer than in the first run. The gain over the program's own code may be that much less.\n";
    if (gain.low < slowdown) keep_default("the gain does not make up for that");
    return gain.low >= slowdown;
  }

  // An existing file stays as it is.
  void keep_default(const std::string& reason) const {
    const std::string verdict = cat("The default stays: ", reason, ".\n");
    std::cout << verdict;
    if (!command_.output.empty() && !is_file(command_.output))
      write_file(command_.output, "version 1\n# " + verdict);
  }

  const TuneCommand& command_;
  Clock::time_point start_ = Clock::now();
  Runs runs_;
  double run_seconds_;
  double build_seconds_ = 0;  // To assemble the searched kernels' modules once.
  double limit_;
  std::vector<TunedKernel> searched_;
  std::vector<KernelUse> kernels_;
  Strings names_;  // One for each of those.
};

}  // namespace

void tune_program(const TuneCommand& command, const Strings& program) {
  if (!command.output.empty()) {
    require_separate("-o", {command.output}, program);
    require_writable(command.output);
  }
  for (const std::string& choice : command.choices) policy::parse_policy(choice);
  prepare_for_programs(OnSignal::end_after_the_program, {command.output});
  std::cerr << "cpctl: this runs " << program[0]
            << " several times, each time to its end. Only the first run's output is shown.\n";
  ProgramTuner(command, program).run();
}

}  // namespace cp::tools
