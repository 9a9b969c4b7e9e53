// HIP's names, above all those whose types differ from CUDA's.
#include <hip/hip_runtime.h>

#include <cstring>

#include "check.h"

__constant__ int factor;

template <class Value, int offset>
__global__ void scale(Value* values) {
  values[hipThreadIdx_x] = values[hipThreadIdx_x] * factor + offset;
}

void devices() {
  hipDeviceProp_t device;
  int units = 0, threads = 0;
  OK(hipInit(0));
  OK(hipGetDeviceProperties(&device, 0));
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  OK(hipDeviceGetAttribute(&threads, hipDeviceAttributeMaxThreadsPerBlock, 0));
  CHECK(units == device.multiProcessorCount && threads == device.maxThreadsPerBlock);
  CHECK(std::strlen(device.gcnArchName) > 0 && device.arch.hasDoubles);
  CHECK(hipSetDevice(-1) == hipErrorInvalidDevice && hipGetLastError() == hipErrorInvalidDevice);
  CHECK(std::strcmp(hipGetErrorName(hipErrorOutOfMemory), "hipErrorOutOfMemory") == 0);
  hipFuncAttributes kernel;
  OK(hipFuncGetAttributes(&kernel, scale<int, 1>));
  CHECK(kernel.maxThreadsPerBlock >= 256 && kernel.sharedSizeBytes == 0);
}

int main() {
  devices();
  int *values = nullptr, *host = nullptr;
  const int three = 3;
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  OK(hipMalloc(&values, sizeof(int[4])));
  OK(hipHostMalloc(&host, sizeof(int[4]), hipHostMallocCoherent));
  OK(hipMemcpyToSymbol(HIP_SYMBOL(factor), &three, sizeof three));
  OK(hipMemsetD32(values, 1000, 4));
  hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<int, 1>), dim3(1), dim3(3), 0, 0, values);
  OK(hipMemcpyDtoH(host, values, sizeof(int[4])));
  CHECK(host[2] == 3001 && host[3] == 1000);
  hipPointerAttribute_t where;
  OK(hipPointerGetAttributes(&where, host));
  CHECK(where.type == hipMemoryTypeHost && !where.isManaged);

  void* arguments[] = {&values};
  hipMemsetParams fill = {};
  fill.dst = values;
  fill.elementSize = 4;
  fill.value = 7;
  fill.width = 4;
  fill.height = 1;
  hipKernelNodeParams launch = {};
  launch.func = reinterpret_cast<void*>(scale<int, 2>);
  launch.blockDim = dim3(2);
  launch.gridDim = dim3(1);
  launch.kernelParams = arguments;
  hipGraph_t graph;
  hipGraphNode_t set, kernel;
  hipGraphExec_t executable;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
  OK(hipGraphAddKernelNode(&kernel, graph, &set, 1, &launch));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  launch.blockDim = dim3(3);
  OK(hipGraphExecKernelNodeSetParams(executable, kernel, &launch));
  OK(hipGraphLaunch(executable, stream));
  OK(hipMemcpyWithStream(host, values, sizeof(int[4]), hipMemcpyDeviceToHost, stream));
  CHECK(host[2] == 23 && host[3] == 7);
  OK(hipHostFree(host));
  OK(hipFree(values));
  OK(hipGetLastError());
  return finish();
}
