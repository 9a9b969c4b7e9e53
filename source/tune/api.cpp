// The entry points of <cp/tune.h>.
#include "support/error.hpp"
#include "tune/device_runner.hpp"
#include "tune/outcome.hpp"

namespace cp::tune {
namespace {

thread_local std::string last_error;

template <class Function>
cp_result_t guarded(Function function) noexcept {
  const auto report = [](cp_result_t code, const char* message) noexcept {
    try {
      last_error = message;
    } catch (const std::bad_alloc&) {
      last_error.clear();
    }
    return code;
  };
  try {
    function();
    return CP_RESULT_SUCCESS;
  } catch (const Exception& error) {
    return report(error.result(), error.what());
  } catch (...) {
    return report_exception(report);
  }
}

cp_tuning_handle_t tune(const cp_tune_desc_t& desc) {
  const double start = steady_seconds();
  const Job job(desc);
  DeviceRunner runner(job);
  Findings findings;
  try {
    findings = find_and_prove(job.plan, runner, start);
    runner.finish();
  } catch (...) {
    // The first failure is the one to report, and no work may outlive the saved copies.
    guarded([&] { runner.finish(); });
    cpQueueWait(job.queue.get());
    throw;
  }
  return new cp_tuning_s(job.plan, findings);
}

cp_tuning_handle_t tune(const cp_tune_work_t& work) {
  const Plan plan(work);
  CallbackRunner runner(work);
  return new cp_tuning_s(plan, find_and_prove(plan, runner, runner.now()));
}

}  // namespace
}  // namespace cp::tune

using cp::fail;
using cp::tune::guarded;

cp_result_t cpTune(const cp_tune_desc_t* desc, cp_tuning_handle_t* tuning) {
  return guarded([&] {
    if (!desc || !tuning) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTune: an argument is NULL");
    *tuning = nullptr;
    *tuning = cp::tune::tune(*desc);
  });
}

cp_result_t cpTuneWork(const cp_tune_work_t* work, cp_tuning_handle_t* tuning) {
  return guarded([&] {
    if (!work || !tuning) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTuneWork: an argument is NULL");
    *tuning = nullptr;
    *tuning = cp::tune::tune(*work);
  });
}

cp_result_t cpTuningGetInfo(cp_tuning_handle_t tuning, cp_tuning_info_t* info) {
  return guarded([&] {
    if (!tuning) fail(CP_RESULT_ERROR_INVALID_HANDLE, "cpTuningGetInfo: the handle is NULL");
    if (!info) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTuningGetInfo: `info` is NULL");
    *info = tuning->info;
  });
}

cp_result_t cpTuningGetVerdict(cp_tuning_handle_t tuning, cp_tuning_verdict_t* verdict) {
  return guarded([&] {
    if (!tuning) fail(CP_RESULT_ERROR_INVALID_HANDLE, "cpTuningGetVerdict: the handle is NULL");
    if (!verdict) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTuningGetVerdict: `verdict` is NULL");
    *verdict = tuning->verdict;
  });
}

cp_result_t cpTuningRelease(cp_tuning_handle_t tuning) {
  return guarded([&] {
    if (!tuning) fail(CP_RESULT_ERROR_INVALID_HANDLE, "cpTuningRelease: the handle is NULL");
    delete tuning;
  });
}

cp_result_t cpTuneGetLastError(const char** message) {
  if (!message) return CP_RESULT_ERROR_INVALID_ARGUMENT;
  *message = cp::tune::last_error.c_str();
  return CP_RESULT_SUCCESS;
}
