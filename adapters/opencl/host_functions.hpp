// A queue's host functions. They run on a thread of its own, since OpenCL's callbacks must not block.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "opencl/driver.hpp"

namespace cp::opencl {

class HostFunctions {
 public:
  // Nothing else may be enqueued meanwhile, or it could run beside the function.
  void enqueue(cl_context context, cl_command_queue queue, cp_host_function_t function, void* data);

  // Fails for good once a function could not run. Not every driver's clFinish tells.
  void require_all_ran() const { check(failure_, "running a host function"); }

 private:
  struct Call {
    Owned<cl_event> ready;
    Owned<cl_event> done;
    cp_host_function_t function;
    void* data;
  };

  void serve(const std::stop_token& stop);

  std::atomic<cl_int> failure_ = CL_SUCCESS;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Call> calls_;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace cp::opencl
