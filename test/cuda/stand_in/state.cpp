#include "state.hpp"

#include <utility>

namespace stand_in {

bool idle = false;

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
  } else if (traits == needs_context && state().lasting) {
    result = state().lasting;
  } else {
    result = body(record);
  }
  state().calls.push_back(std::move(record));
  return result;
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
