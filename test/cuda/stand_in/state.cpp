#include "state.hpp"

#include <utility>

namespace stand_in {

bool idle = false;
thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

State& state() {
  static State& all = *new State;
  return all;
}

std::vector<CUcontext>& context_stack() {
  thread_local std::vector<CUcontext> stack;
  return stack;
}

CUcontext current_context() { return context_stack().empty() ? nullptr : context_stack().back(); }

CUresult call(const char* function, int traits, const std::function<CUresult(Call&)>& body) {
  const std::scoped_lock lock(state().mutex);
  Call record{function, current_context() ? current_context()->device : -1, {}};
  CUresult result = CUDA_SUCCESS;
  if ((traits & needs_context) && (!current_context() || !current_context()->references)) {
    result = CUDA_ERROR_INVALID_CONTEXT;
  } else if ((traits & ~unsafe) == needs_context && state().lasting) {
    result = state().lasting;
  } else if ((traits & unsafe) && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
             invalidate_captures(true)) {
    result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  } else {
    result = body(record);
  }
  state().calls.push_back(std::move(record));
  return result;
}

bool invalidate_captures(bool only_strict) {
  bool any = false;
  for (CUgraph capture : state().captures) {
    if (capture->strict || !only_strict) any = capture->invalidated = true;
  }
  return any;
}

void wait_for_device() {
  std::unique_lock lock(state().mutex);
  const std::vector running = state().host_functions;
  lock.unlock();
  for (const auto& function : running) function.wait();
}

CUcontext context_of(CUstream stream) {
  if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return current_context();
  return state().objects.contains(stream) ? stream->context : nullptr;
}

CUresult enqueue(CUstream stream, Call& record, const std::function<void()>& work) {
  const CUctx_st* context = context_of(stream);
  if (!context) return CUDA_ERROR_INVALID_CONTEXT;
  if (state().lasting) return state().lasting;
  record.device = context->device;
  if (state().objects.contains(stream) && stream->capture) {
    stream->capture->nodes.push_back(record);
  } else {
    work();
  }
  return CUDA_SUCCESS;
}

std::vector<Call> take_calls() {
  const std::scoped_lock lock(state().mutex);
  return std::exchange(state().calls, {});
}

size_t live_objects() {
  const std::scoped_lock lock(state().mutex);
  return state().objects.size() + state().ranges.size() + state().primary[0].references +
         state().primary[1].references;
}

void set_lasting_error(CUresult result) { state().lasting = result; }

}  // namespace stand_in

void stand_in_idle() { stand_in::idle = true; }

size_t stand_in_call_count() {
  const std::scoped_lock lock(stand_in::state().mutex);
  return stand_in::state().calls.size();
}
