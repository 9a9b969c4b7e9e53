// What the files about modules, libraries and graphs share.
#pragma once

#include <string>

#include "state.hpp"

namespace stand_in {

// The bytes of a cubin, a fatbin or PTX, which the driver is given with no size.
std::string_view extent_of(const void* image);

// What the calls of these names do, with no checks of the context.
CUmodule load_module(std::string_view image, Call& entry);
CUfunction function_in(CUmodule module, const char* name);
void unload_module(CUmodule module);

// The current context's function for a CUkernel. A CUfunction stays as it is.
CUfunction function_for(CUfunction handle);

// A launch as a graph holds it. It owns its arguments.
struct KernelNode {
  KernelNode(CUfunction handle, const CUlaunchConfig& config, void** given, int device, std::string& detail);
  void operator()(Stream& stream) const { run(stream); }

  CUDA_KERNEL_NODE_PARAMS parameters;
  std::shared_ptr<std::vector<void*>> values;
  Stream::Node run;
};

// With CUDA_STAND_IN_FASTER, the time that events show. Only kernels move it on.
bool is_time_simulated();
inline std::atomic<int64_t> simulated_nanoseconds = 0;

}  // namespace stand_in
