#include "opencl/host_functions.hpp"

namespace cp::opencl {

void HostFunctions::enqueue(cl_context context, cl_command_queue queue, cp_host_function_t function,
                            void* data) {
  constexpr const char* what = "enqueueing a host function";
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  Owned<cl_event> done = create(what, api.clCreateUserEvent, context);
  cl_event ready = nullptr;
  check(api.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &ready), what);
  Call call{Owned<cl_event>(ready), std::move(done), function, data};
  cl_event gate = call.done.get();
  check(api.clFlush(queue), what);
  // Nothing may fail once the queue waits at the gate, since nobody would open it.
  calls_.push_back(std::move(call));
  const cl_int status = api.clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
  if (status != CL_SUCCESS) calls_.pop_back();
  check(status, what);
  added_.notify_one();
}

void HostFunctions::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (added_.wait(lock, stop, [&] { return !calls_.empty(); })) {
    const Call call = std::move(calls_.front());
    calls_.pop_front();
    lock.unlock();
    cl_event ready = call.ready.get();
    // After a fault the function is not run, and what waits for it fails in turn.
    const cl_int status = api.clWaitForEvents(1, &ready);
    if (status == CL_SUCCESS) {
      call.function(call.data);
    } else if (failure_ == CL_SUCCESS) {
      failure_ = status;
    }
    api.clSetUserEventStatus(call.done.get(), status);
    lock.lock();
  }
}

}  // namespace cp::opencl
