// The stand-in refuses, and reports, what CUDA forbids or leaves undefined.
#include "fixture.hpp"

namespace {

// Adds a module on the first device, whose kernel sets a byte to 7.
struct Loaded : Driver {
  Loaded() {
    const cp::Device device = cp::Device::all().at(0);
    const char* const source = R"(extern "C" __global__ void set(char* out) { *out = 7; })";
    const cp::Program program(cp::Context(device), cp::Image::from_code(source, "set.cu"));
    program.build();
    cubin = program.output(device, CP_OUTPUT_BINARY);
    ok(cuModuleLoadDataEx(&module, cubin.data(), 0, nullptr, nullptr));
    ok(cuModuleGetFunction(&kernel, module, "set"));
  }

  CUresult launch(CUstream stream, CUdeviceptr out) const {
    void* arguments[] = {&out};
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
  }

  std::string cubin;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
};

}  // namespace

TEST_CASE_METHOD(Driver, "memory is used within its bounds, and given back by the right call") {
  CHECK_BREAKS(cuMemsetD8Async(memory, 0, 17, one), CUDA_ERROR_INVALID_VALUE, "leaves its allocation");
  CHECK_BREAKS(cuMemsetD32Async(memory + 2, 0, 1, one), CUDA_ERROR_INVALID_VALUE, "unaligned");
  CHECK_BREAKS(cuMemFreeHost(reinterpret_cast<void*>(memory)), CUDA_ERROR_INVALID_VALUE, "the wrong call");
  CUipcMemHandle handle{};
  CHECK_BREAKS(cuIpcGetMemHandle(&handle, memory), CUDA_ERROR_INVALID_VALUE, "not allocated to be shared");
}

TEST_CASE_METHOD(Driver, "a call needs the right context") {
  ok(cuCtxPushCurrent(second));
  CHECK_BREAKS(cuMemsetD8Async(memory, 0, 16, one), CUDA_ERROR_INVALID_HANDLE, "not of the current context");
  CHECK_BREAKS(cuEventRecord(event, nullptr), CUDA_ERROR_INVALID_HANDLE, "the event is of another device");
  ok(cuCtxPopCurrent(&second));
  CHECK_BREAKS(std::async(std::launch::async, cuCtxSynchronize).get(), CUDA_ERROR_INVALID_CONTEXT,
               "no primary context is current");

  CUcontext own = nullptr;
  ok(cuCtxCreate_v2(&own, 0, 0));
  CHECK_BREAKS(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT, "no primary context is current");
  ok(cuCtxDestroy(own));
  ok(cuCtxSynchronize());
}

TEST_CASE_METHOD(Driver, "a destroyed handle, and a wait for an event without a record, are refused") {
  CUstream ended = nullptr;
  ok(cuStreamCreate(&ended, CU_STREAM_NON_BLOCKING));
  ok(cuStreamDestroy(ended));
  CHECK_BREAKS(cuStreamSynchronize(ended), CUDA_ERROR_INVALID_HANDLE, "a handle was destroyed");
  CHECK_BREAKS(cuStreamWaitEvent(one, event, 0), CUDA_ERROR_INVALID_VALUE, "never recorded");
}

TEST_CASE_METHOD(Driver, "a host function may not call the driver") {
  const auto result_in_host_function = [&] {
    CUresult inner = CUDA_SUCCESS;
    cuLaunchHostFunc(one, [](void* out) { *static_cast<CUresult*>(out) = cuInit(0); }, &inner);
    cuStreamSynchronize(one);
    return inner;
  };
  CHECK_BREAKS(result_in_host_function(), CUDA_ERROR_NOT_SUPPORTED, "a host function called the driver");
}

TEST_CASE_METHOD(Driver, "a wait elsewhere spoils a capture, unless that is relaxed") {
  CUgraph graph = nullptr;
  ok(cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CHECK_BREAKS(cuStreamSynchronize(other), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "spoils the captures");
  CHECK(cuStreamEndCapture(one, &graph) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

  ok(cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_RELAXED));
  ok(cuStreamSynchronize(other));
  ok(cuStreamEndCapture(one, &graph));
  ok(cuGraphDestroy(graph));
}

TEST_CASE_METHOD(Driver, "a captured stream, and an event recorded in it, cannot be waited for") {
  ok(cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_RELAXED));
  ok(cuEventRecord(event, one));
  CHECK_BREAKS(cuEventSynchronize(event), CUDA_ERROR_CAPTURED_EVENT, "went into a capture");
  CHECK_BREAKS(cuStreamSynchronize(one), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a captured stream");
  CUgraph graph = nullptr;
  CHECK(cuStreamEndCapture(one, &graph) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

TEST_CASE_METHOD(Loaded, "a module stays loaded until its kernels end") {
  Gate gate(one);
  ok(launch(one, memory));
  CHECK_BREAKS(cuModuleUnload(module), CUDA_ERROR_INVALID_VALUE, "before its kernels end");
  gate.open();
  ok(cuStreamSynchronize(one));
  CHECK(first_byte() == 7);
  ok(cuModuleUnload(module));
}

TEST_CASE_METHOD(Loaded, "a graph cannot run the kernel of an unloaded module") {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ok(cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_GLOBAL));
  ok(launch(one, memory));
  ok(cuStreamEndCapture(one, &graph));
  ok(cuGraphInstantiateWithFlags(&executable, graph, 0));
  ok(cuModuleUnload(module));
  CHECK_BREAKS(cuGraphLaunch(executable, one), CUDA_ERROR_INVALID_HANDLE, "whose module was unloaded");
  ok(cuGraphExecDestroy(executable));
  ok(cuGraphDestroy(graph));
}

TEST_CASE_METHOD(Loaded, "a module and its kernels belong to one device") {
  ok(cuCtxPushCurrent(second));
  CUmodule foreign = nullptr;
  CHECK(cuModuleLoadDataEx(&foreign, cubin.data(), 0, nullptr, nullptr) == CUDA_ERROR_NO_BINARY_FOR_GPU);
  CHECK_BREAKS(launch(nullptr, memory), CUDA_ERROR_INVALID_HANDLE, "not of the stream's context");
  CHECK_BREAKS(cuModuleUnload(module), CUDA_ERROR_INVALID_CONTEXT, "not of the current context");
  ok(cuCtxPopCurrent(&second));
  ok(cuModuleUnload(module));
}

TEST_CASE_METHOD(Loaded, "a kernel or fill reaches another device's memory only with peer access") {
  CUdeviceptr remote = 0;
  ok(cuCtxPushCurrent(second));
  ok(cuMemAlloc(&remote, 16));
  CHECK_BREAKS(cuCtxEnablePeerAccess(first, 0), CUDA_ERROR_INVALID_DEVICE, "no peer");
  ok(cuCtxPopCurrent(&second));
  CHECK_BREAKS(launch(one, remote), CUDA_ERROR_ILLEGAL_ADDRESS, "no peer access");
  CHECK_BREAKS(cuMemsetD8Async(remote, 0, 16, one), CUDA_ERROR_ILLEGAL_ADDRESS, "no peer access");

  ok(cuCtxEnablePeerAccess(second, 0));
  ok(launch(one, remote));
  ok(cuMemcpyAsync(memory, remote, 1, one));
  ok(cuStreamSynchronize(one));
  CHECK(first_byte() == 7);
  ok(cuCtxDisablePeerAccess(second));
  ok(cuMemFree(remote));
  ok(cuModuleUnload(module));
}
