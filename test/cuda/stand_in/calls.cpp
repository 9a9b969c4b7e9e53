// The checks around every call, and the log of calls.
#include <utility>

#include "state.hpp"

namespace stand_in {
namespace {

std::mutex log_mutex;

std::vector<Call>& log() {
  static auto& calls = *new std::vector<Call>;
  return calls;
}

void require_context() {
  rule(current_device() >= 0, CUDA_ERROR_INVALID_CONTEXT, "no primary context is current");
}

}  // namespace

const char* const api_name = "CUDA";
bool idle = false;

CUresult call(const char* function, int traits, const std::function<void(Call&)>& body) {
  Call entry{function, current_device(), {}};
  const int result = result_of([&] {
    require_no_callback();
    if (traits & needs_context) require_context();
    if ((traits & ~unsafe) == needs_context) expect(fault_of(entry.device) == 0, fault_of(entry.device));
    if (traits & unsafe) require_relaxed();
    body(entry);
  });
  const std::scoped_lock lock(log_mutex);
  log().push_back(std::move(entry));
  return static_cast<CUresult>(result);
}

Stream& stream_of(CUstream handle) {
  if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
    return Live<Stream>::get(handle);
  require_context();
  return default_stream(current_device());
}

Stream& working_stream(CUstream handle, Call& entry) {
  Stream& stream = stream_of(handle);
  entry.device = stream.device;
  expect(fault_of(stream.device) == 0, fault_of(stream.device));
  return stream;
}

void submit(Stream& stream, const Call& entry, Stream::Node node) {
  if (Graph* graph = stream.capture) graph->calls += entry.function + ' ' + entry.detail + ';';
  stream.submit(std::move(node));
}

std::vector<Call> take_calls() {
  const std::scoped_lock lock(log_mutex);
  return std::exchange(log(), {});
}

size_t live_objects() {
  return context_references() + range_count() + Live<Stream>::count() + Live<Event>::count() +
         stand_in_loaded_modules() + Live<Graph>::count() + Live<Executable>::count() + live_user_objects();
}

void set_lasting_error(CUresult result) {
  for (int device = 0; device < most_devices; ++device) set_fault(device, result);
}

}  // namespace stand_in

void stand_in_idle() { stand_in::idle = true; }

size_t stand_in_call_count() {
  const std::scoped_lock lock(stand_in::log_mutex);
  return stand_in::log().size();
}
