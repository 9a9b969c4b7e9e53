#include "tune/device_runner.hpp"

#include <algorithm>
#include <future>
#include <set>
#include <thread>

#include "support/error.hpp"
#include "tune/tolerance.hpp"

namespace cp::tune {
namespace {

constexpr double kSampleSeconds = 200e-6;  // Shorter work is repeated, since the device's clock is coarse.
constexpr double kMostRunsPerSample = 32;
constexpr size_t kMostColdRuns = 2;
constexpr double kClockTick = 1e-9;
constexpr size_t kMostBuildThreads = 8;
constexpr size_t kLeastVariantsPerBuild = 4;
constexpr uint64_t kLeastBallast = 8 << 20;
constexpr uint64_t kMostBallast = 512 << 20;
constexpr cp_access_flags_t kFlagBits = 0xffff;  // A share stands above them.

std::string variant_name(size_t index) { return cat("tune", index); }

// What `rules` give the operand, such as "stream". Empty if nothing.
std::string_view choice_for(std::string_view rules, std::string_view operand) {
  for (const std::string_view rule : split(rules, '\n'))
    if (rule.starts_with(cat(operand, '='))) return rule.substr(operand.size() + 1);
  return {};
}

// A code's policies for all launch sizes, in a form that no build refuses: one refusal would fail all the
// variants that are built with it. The report tells what a strict build would have done.
Strings lenient_policies(const Plan& plan, const cp_tune_code_t& code) {
  Lines lines;
  for (size_t kernel = 0; kernel < plan.kernels.size(); ++kernel)
    for (const std::string_view rule : split(code.rules[kernel], '\n'))
      if (!rule.empty()) lines.push_back({kernel, std::string(rule), ""});
  return {plan.text(with_best_effort(lines), false)};
}

// Which codes share a program, and so a compile of the source. Plain code has its own, so that two copies of
// it are two loads. The order is fixed, so that loading the same codes again finds them in the disk cache.
std::vector<std::vector<size_t>> programs_for(std::span<const cp_tune_code_t> codes) {
  std::vector<std::vector<size_t>> programs;
  std::vector<size_t> changed;
  for (size_t index = 0; index < codes.size(); ++index) {
    if (*codes[index].policies) {
      changed.push_back(index);
    } else {
      programs.push_back({index});
    }
  }
  std::ranges::sort(changed, {}, [&](size_t index) { return std::string_view(codes[index].policies); });
  const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostBuildThreads);
  const size_t share = std::max(kLeastVariantsPerBuild, (changed.size() + threads - 1) / threads);
  for (size_t first = 0; first < changed.size(); first += share)
    programs.emplace_back(&changed[first], changed.data() + std::min(first + share, changed.size()));
  return programs;
}

}  // namespace

DeviceRunner::DeviceRunner(const Job& job) : job_(job), guard_(job) {}

std::vector<std::shared_ptr<DeviceRunner::Built>> DeviceRunner::build(std::span<const cp_tune_code_t> codes) {
  const std::vector<std::vector<size_t>> members = programs_for(codes);
  std::vector<std::future<Program>> programs;
  for (const std::vector<size_t>& own : members) {
    std::vector<BuildOptions::Variant> variants;
    for (const size_t index : own)
      if (*codes[index].policies)
        variants.push_back({variant_name(variants.size()), lenient_policies(job_.plan, codes[index])});
    programs.push_back(std::async(std::launch::async, &Job::build, &job_, std::move(variants)));
  }
  std::vector<std::shared_ptr<Built>> built(codes.size());
  for (size_t at = 0; at < members.size(); ++at) {
    const auto scratch = loading_.emplace_back(std::make_shared<Scratch>(Scratch{programs[at].get(), {}}));
    scratch->instances = guard_.adopt(scratch->program);
    const std::vector<cp_report_entry_t> report = scratch->program.report(job_.device);
    for (size_t variant = 0; variant < members[at].size(); ++variant) {
      const size_t index = members[at][variant];
      built[index] = std::make_shared<Built>(take(codes[index], scratch, variant_name(variant), report));
    }
  }
  loading_.clear();
  return built;
}

DeviceRunner::Built DeviceRunner::take(const cp_tune_code_t& code, const std::shared_ptr<Scratch>& scratch,
                                       const std::string& variant,
                                       const std::vector<cp_report_entry_t>& report) const {
  cp_access_flags_t loads = 0;
  cp_access_flags_t stores = 0;
  check(cpDeviceGetPolicies(job_.device.get(), CP_POLICY_SITE_OPERAND, &loads, &stores));
  const cp_access_flags_t unsupported = kFlagBits & ~(loads | stores | CP_ACCESS_BEST_EFFORT);
  const std::vector<Plan::Kernel>& planned = job_.plan.kernels;

  Built built{scratch};
  std::set<std::string> edits;
  for (const cp_kernel_info_t& info : job_.kernels) {
    const char* rules =
        code.rules[std::ranges::find(planned, info.symbol, &Plan::Kernel::symbol) - planned.begin()];
    const Kernel kernel = scratch->program.kernel(info.symbol);
    built.kernels.push_back(*rules ? kernel.variant(variant) : kernel);
    built.handles.push_back(built.kernels.back().get());
    for (const cp_report_entry_t& entry : report) {
      if (std::string_view(entry.kernel) != info.symbol || entry.variant != (*rules ? variant : "")) continue;
      const std::string_view choice = choice_for(rules, entry.operand);
      if (!choice.empty() && !is_lenient(choice) && (entry.requested & unsupported)) {
        fail(CP_RESULT_ERROR_UNSUPPORTED, "cpTune: the device cannot honour the choice '", choice,
             "': ", entry.reason);
      }
      built.needs_best_effort |= *rules && std::string_view(entry.operand) != "<source>" &&
                                 entry.outcome != CP_OUTCOME_APPLIED && entry.outcome != CP_OUTCOME_PRESERVED;
      if (!*entry.after || std::string_view(entry.after) == entry.before) continue;
      // A share is no part of the access's own text.
      edits.insert(cat(entry.kernel, ' ', entry.operand, ' ', entry.location, ' ', entry.after, ' ',
                       entry.requested & ~kFlagBits));
    }
  }
  built.edits = join(edits, "\n");
  return built;
}

void DeviceRunner::load(std::span<cp_tune_code_t> codes) {
  const std::vector<std::shared_ptr<Built>> all = build(codes);
  for (size_t index = 0; index < codes.size(); ++index) {
    cp_tune_code_t& code = codes[index];
    const Built& built = *all[index];
    const auto is_strict = [](std::string_view line) { return !line.empty() && !is_lenient(line); };
    if (built.needs_best_effort && std::ranges::any_of(split(code.policies, '\n'), is_strict)) {
      code.state = CP_CANDIDATE_STATE_REFUSED;
      continue;
    }
    if (right_.empty()) {
      run_reference(built);
      right_[built.edits] = true;
    } else if (!right_.contains(built.edits)) {
      const bool right = is_right(built, false);
      right_[built.edits] = right;
    }
    code.hash = std::hash<std::string>()(built.edits) | 1;
    code.state = right_[built.edits] ? CP_CANDIDATE_STATE_TIMED : CP_CANDIDATE_STATE_WRONG;
    code.handle = all[index].get();
    if (code.state == CP_CANDIDATE_STATE_TIMED) loaded_[code.handle] = all[index];
  }
}

void DeviceRunner::unload(void* handle) noexcept {
  cpQueueWait(job_.queue.get());  // After a failure, copies to its variables may be left.
  loaded_.erase(handle);
}

void DeviceRunner::run_reference(const Built& built) {
  reset(built, true);
  run(built, true);
  guard_.remember(built.scratch->instances);
  bool right = judge(built, true, true);
  const auto may_drift = [&] { return job_.tolerance && guard_.may_drift(); };
  for (size_t runs = 0; right && (runs < (job_.tolerance ? kRunsToLearn : 1) || may_drift()); ++runs)
    right = runs < kRunsToSeeDrift && is_right(built, true);
  if (!right) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT,
         job_.desc.check
             ? "cpTune: the check callback rejects the unmodified run"
             : "cpTune: two unmodified runs give different outputs. Either written memory is not put "
               "back, or the results vary and need a check of their own, or for floats a tolerance "
               "that covers them. Variables take no tolerance");
  }
  reset(built);
  const double seconds = job_.queue.time([&] { run(built); });
  runs_per_sample_ = std::clamp(kSampleSeconds / std::max(seconds, kClockTick), 1.0, kMostRunsPerSample);
}

bool DeviceRunner::is_right(const Built& built, bool unmodified) {
  reset(built);
  run(built);
  const bool right = judge(built, false, unmodified);
  if (!right) guard_.repair(built.scratch->instances);
  return right;
}

bool DeviceRunner::judge(const Built& built, bool reference, bool unmodified) {
  if (!job_.desc.check) return reference || guard_.matches(built.scratch->instances, unmodified);
  job_.queue.wait();
  bool right = false;
  const cp_tune_trial_t current = trial(built, reference);
  check_callback(job_.desc.check(job_.desc.data, &current, &right), "cpTune", "check");
  return right;
}

void DeviceRunner::time(std::span<void* const> handles, bool cold, std::span<double> seconds) {
  for (size_t turn = 0; turn < handles.size(); ++turn)
    seconds[turn] = sample(*loaded_.at(handles[turn]), cold);
}

double DeviceRunner::sample(const Built& built, bool cold) {
  const bool repeatable = job_.desc.flags & CP_TUNE_REPEATABLE;
  const size_t runs = cold ? std::min(runs_per_sample_, kMostColdRuns) : runs_per_sample_;
  release_cache();
  // The first run is not timed: it leaves the cache as this candidate does, and keeps the device busy while
  // the others are enqueued.
  if (!repeatable) reset(built);
  run(built);
  std::vector<std::pair<Event, Event>> spans;
  for (size_t done = 0; done < runs;) {
    if (!repeatable) reset(built);
    if (cold) flush_cache();
    const Event start = job_.queue.record(CP_EVENT_TIMED);
    do {
      run(built);
    } while (++done < runs && repeatable && !cold);
    spans.emplace_back(start, job_.queue.record(CP_EVENT_TIMED));
  }
  double seconds = 0;
  for (const auto& [start, end] : spans) seconds += end.seconds_since(start);
  return std::max(seconds / double(runs), kClockTick);
}

void DeviceRunner::reset(const Built& built, bool reference) {
  if (!last_ || last_->scratch != built.scratch) {
    job_.queue.wait();  // The program that is let go may be in use.
    last_ = built;
  }
  guard_.restore(built.scratch->instances);
  const cp_tune_trial_t current = trial(built, reference);
  if (job_.desc.reset) check_callback(job_.desc.reset(job_.desc.data, &current), "cpTune", "reset");
}

void DeviceRunner::run(const Built& built, bool reference) {
  const cp_tune_trial_t current = trial(built, reference);
  if (job_.desc.run) return check_callback(job_.desc.run(job_.desc.data, &current), "cpTune", "run");
  for (size_t step = 0; step < job_.steps.size(); ++step)
    check(cpEnqueueLaunch(job_.queue.get(), built.handles[step], job_.steps[step].launch));
}

// Writes twice as much other data as the cache holds.
void DeviceRunner::flush_cache() {
  if (!ballast_) {
    const uint64_t cache = job_.device.property(CP_DEVICE_PROPERTY_SHARED_CACHE_BYTES);
    ballast_.emplace(job_.context, std::clamp(2 * cache, kLeastBallast, kMostBallast),
                     cp_memory_desc_t{.device = job_.device.get()});
  }
  release_cache();
  job_.queue.fill(*ballast_, 1);
}

void DeviceRunner::release_cache() {
  job_.queue.wait();
  // Kept lines would speed up or slow down whatever is timed next.
  if (job_.device.has(CP_FEATURE_L2_WINDOW))
    check(cpContextResetKeptLines(job_.context.get(), job_.device.get()));
}

cp_tune_trial_t DeviceRunner::trial(const Built& built, bool reference) const {
  return {job_.queue.get(), built.scratch->program.get(), built.handles.data(), reference};
}

void DeviceRunner::show(const cp_tune_progress_t& progress) {
  if (job_.desc.progress) check_callback(job_.desc.progress(job_.desc.data, &progress), "cpTune", "progress");
}

void DeviceRunner::finish() {
  guard_.repair({});
  if (last_) reset(*last_);
  release_cache();
}

}  // namespace cp::tune
