#include "tune/device_trials.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "support/error.hpp"

namespace cp::tune {
namespace {

constexpr double seconds_per_kernel = 6;
constexpr double sample_seconds = 200e-6;  // Shorter work is repeated, since the device's clock is coarse.
constexpr double most_runs_per_sample = 32;
constexpr double clock_tick = 1e-9;
constexpr size_t most_build_threads = 8;
constexpr size_t least_variants_per_build = 4;

void check_callback(cp_result_t result, const char* name) {
  if (result == CP_RESULT_SUCCESS) return;
  const char* message = "";
  cpGetLastError(&message);
  const std::string cause = *message ? cat("; libcp's last error was: ", message) : "";
  const char* result_name = nullptr;
  const bool known = cpGetEnumName("cp_result_t", result, &result_name) == CP_RESULT_SUCCESS;
  fail(result, "cpTune: the ", name, " callback returned ", known ? result_name : cat(result), cause);
}

std::string variant_name(size_t index) { return cat("tune", index); }

}  // namespace

DeviceTrials::DeviceTrials(const Job& job, const Space& space, Clock::time_point start)
    : job_(job), space_(space), start_(start), guard_(job) {}

// Candidates are variants, so that they share a compile of the source, in a few programs that build at once.
void DeviceTrials::build(const std::vector<Candidate>& candidates) {
  const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, most_build_threads);
  const size_t share = std::max(least_variants_per_build, (candidates.size() + threads - 1) / threads);
  std::vector<std::future<Program>> programs;
  for (size_t first = 0; first < candidates.size(); first += share) {
    std::vector<BuildOptions::Variant> variants;
    for (size_t index = first; index < std::min(first + share, candidates.size()); ++index) {
      std::vector<std::string> policies = space_.policies(candidates[index], true);
      if (!policies.empty()) variants.push_back({variant_name(index - first), std::move(policies)});
    }
    programs.push_back(std::async(std::launch::async, &Job::build, &job_, std::move(variants)));
  }
  for (size_t first = 0; first < candidates.size(); first += share) {
    // Kept first: if adopting fails, work on the program's variables may still be in the queue.
    Scratch& scratch = scratches_.emplace_back(Scratch{programs[first / share].get(), {}});
    scratch.instances = guard_.adopt(scratch.program);
    const std::vector<cp_report_entry_t> report = scratch.program.report(job_.device);
    for (size_t index = first; index < std::min(first + share, candidates.size()); ++index)
      take(candidates[index], scratch, variant_name(index - first), report);
  }
}

void DeviceTrials::take(const Candidate& candidate, const Scratch& scratch, const std::string& variant,
                        const std::vector<cp_report_entry_t>& report) {
  Built& built = built_[candidate];
  built.scratch = &scratch;
  std::set<std::string> edits;
  for (const cp_kernel_info_t& info : job_.kernels) {
    const bool changed = space_.changes(candidate, info.symbol);
    const Kernel kernel = scratch.program.kernel(info.symbol);
    built.kernels.push_back(changed ? kernel.variant(variant) : kernel);
    built.handles.push_back(built.kernels.back().get());
    for (const cp_report_entry_t& entry : report) {
      if (std::string_view(entry.kernel) != info.symbol || entry.variant != (changed ? variant : ""))
        continue;
      space_.require_supported(candidate, entry);
      built.lenient |= changed && std::string_view(entry.operand) != "<source>" &&
                       entry.outcome != CP_OUTCOME_APPLIED && entry.outcome != CP_OUTCOME_PRESERVED;
      if (*entry.after && std::string_view(entry.after) != entry.before)
        edits.insert(cat(entry.kernel, ' ', entry.operand, ' ', entry.location, ' ', entry.after));
    }
  }
  built.code = join(edits, "\n");
}

std::vector<cp_candidate_state_t> DeviceTrials::admit(const std::vector<Candidate>& candidates) {
  build(candidates);
  std::vector<cp_candidate_state_t> states;
  for (const Candidate& candidate : candidates) {
    const Built& built = built_.at(candidate);
    if (codes_.empty()) run_reference(built);
    const bool distinct = codes_.insert(built.code).second;
    states.push_back(!distinct                               ? CP_CANDIDATE_STATE_DUPLICATE
                     : codes_.size() == 1 || is_right(built) ? CP_CANDIDATE_STATE_TIMED
                                                             : CP_CANDIDATE_STATE_WRONG);
  }
  return states;
}

void DeviceTrials::run_reference(const Built& built) {
  reset(built, true);
  run(built, true);
  guard_.remember(built.scratch->instances);
  if (!judge(built, true) || !is_right(built)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT,
         job_.desc.check
             ? "cpTune: the check callback rejects the unmodified run"
             : "cpTune: two unmodified runs give different outputs. Either written memory is not put "
               "back, or the kernel is not deterministic and needs a check of its own");
  }
  reset(built);
  const double seconds = job_.queue.time([&] { run(built); });
  runs_per_sample_ = std::clamp(sample_seconds / std::max(seconds, clock_tick), 1.0, most_runs_per_sample);
}

bool DeviceTrials::is_right(const Built& built) {
  reset(built);
  run(built);
  const bool right = judge(built, false);
  if (!right) guard_.repair(built.scratch->instances);
  return right;
}

bool DeviceTrials::judge(const Built& built, bool reference) {
  if (!job_.desc.check) return reference || guard_.matches(built.scratch->instances);
  job_.queue.wait();
  bool right = false;
  const cp_tune_trial_t current = trial(built, reference);
  check_callback(job_.desc.check(job_.desc.data, &current, &right), "check");
  return right;
}

double DeviceTrials::time(const Candidate& candidate) {
  const Built& built = built_.at(candidate);
  const bool repeatable = job_.desc.flags & CP_TUNE_REPEATABLE;
  release_cache();
  // The first run is not timed: it leaves the cache as this candidate does, and keeps the device busy while
  // the others are enqueued.
  if (!repeatable) reset(built);
  run(built);
  std::vector<std::pair<Event, Event>> spans;
  for (size_t done = 0; done < runs_per_sample_;) {
    if (!repeatable) reset(built);
    const Event start = job_.queue.record(CP_EVENT_TIMED);
    do {
      run(built);
    } while (++done < runs_per_sample_ && repeatable);
    spans.emplace_back(start, job_.queue.record(CP_EVENT_TIMED));
  }
  double seconds = 0;
  for (const auto& [start, end] : spans) seconds += end.seconds_since(start);
  return std::max(seconds / double(runs_per_sample_), clock_tick);
}

void DeviceTrials::reset(const Built& built, bool reference) {
  guard_.restore(built.scratch->instances);
  const cp_tune_trial_t current = trial(built, reference);
  if (job_.desc.reset) check_callback(job_.desc.reset(job_.desc.data, &current), "reset");
}

void DeviceTrials::run(const Built& built, bool reference) {
  last_ = &built;
  const cp_tune_trial_t current = trial(built, reference);
  if (job_.desc.run) return check_callback(job_.desc.run(job_.desc.data, &current), "run");
  for (size_t step = 0; step < job_.steps.size(); ++step)
    check(cpEnqueueLaunch(job_.queue.get(), built.handles[step], job_.steps[step].launch));
}

void DeviceTrials::release_cache() {
  job_.queue.wait();
  // Kept lines would speed up or slow down whatever is timed next.
  if (job_.device.has(CP_FEATURE_L2_WINDOW))
    check(cpContextResetKeptLines(job_.context.get(), job_.device.get()));
}

cp_tune_trial_t DeviceTrials::trial(const Built& built, bool reference) const {
  return {job_.queue.get(), built.scratch->program.get(), built.handles.data(), reference};
}

bool DeviceTrials::out_of_time() const {
  const double limit =
      job_.desc.max_seconds > 0 ? job_.desc.max_seconds : seconds_per_kernel * double(space_.kernel_count());
  return std::chrono::duration<double>(Clock::now() - start_).count() > limit;
}

void DeviceTrials::show(const cp_tune_progress_t& progress) {
  if (job_.desc.progress) check_callback(job_.desc.progress(job_.desc.data, &progress), "progress");
}

std::vector<std::string> DeviceTrials::policies(const Candidate& candidate) const {
  return space_.policies(candidate, built_.at(candidate).lenient);
}

void DeviceTrials::finish() {
  guard_.repair({});
  if (last_) reset(*last_);
  release_cache();
}

}  // namespace cp::tune
