// Devices, their properties and limits, peers, errors, and a reset.
#include <cstring>
#include <utility>

#include "check.h"

__device__ int counter = 7;
__global__ void count() { ++counter; }

int attribute(cudaDeviceAttr which, int device = 0) {
  int value = -1;
  OK(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

int read_counter() {
  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  return value;
}

void properties() {
  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  CHECK(std::strlen(device.name) > 0);
  CHECK(device.warpSize == 32 && attribute(cudaDevAttrWarpSize) == 32);
  CHECK(device.major >= 5 && device.major == attribute(cudaDevAttrComputeCapabilityMajor));
  CHECK(device.multiProcessorCount > 0 &&
        device.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
  CHECK(device.maxThreadsPerBlock >= 256 && device.maxThreadsPerBlock <= 1024);
  CHECK(device.maxThreadsPerMultiProcessor >= device.maxThreadsPerBlock &&
        device.maxBlocksPerMultiProcessor > 0);
  CHECK(device.maxThreadsDim[0] == attribute(cudaDevAttrMaxBlockDimX) && device.maxGridSize[2] >= 65535);
  CHECK(device.sharedMemPerBlock >= 32 << 10 && device.sharedMemPerBlock <= device.sharedMemPerBlockOptin);
  CHECK(device.sharedMemPerBlockOptin <= device.sharedMemPerMultiprocessor);
  CHECK(device.unifiedAddressing == 1 && device.memoryPoolsSupported == 1);
  CHECK(attribute(cudaDevAttrClockRate) > 0 &&
        attribute(cudaDevAttrComputeMode) != cudaComputeModeProhibited);
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  OK(cudaMemGetInfo(&free_bytes, &total_bytes));
  CHECK(total_bytes == device.totalGlobalMem && free_bytes > 0 && free_bytes <= total_bytes);
  char bus[32] = "";
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  CHECK(std::strchr(bus, ':') != nullptr);
  int version = 0;
  OK(cudaRuntimeGetVersion(&version));
  CHECK(version >= 12000);
}

// A wish for a device's compute capability is met, whichever device has it.
void choice(int devices) {
  for (int number = 0; number < devices; ++number) {
    cudaDeviceProp wanted{};
    wanted.major = attribute(cudaDevAttrComputeCapabilityMajor, number);
    wanted.minor = attribute(cudaDevAttrComputeCapabilityMinor, number);
    int chosen = -1;
    OK(cudaChooseDevice(&chosen, &wanted));
    CHECK(chosen >= 0 && chosen < devices);
    CHECK(std::make_pair(attribute(cudaDevAttrComputeCapabilityMajor, chosen),
                         attribute(cudaDevAttrComputeCapabilityMinor, chosen)) >=
          std::make_pair(wanted.major, wanted.minor));
  }
}

void settings() {
  size_t value = 0;
  OK(cudaDeviceGetLimit(&value, cudaLimitStackSize));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 2 * value));
  const size_t before = value;
  OK(cudaDeviceGetLimit(&value, cudaLimitStackSize));
  CHECK(before > 0 && value == 2 * before);
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  OK(cudaDeviceGetLimit(&value, cudaLimitMallocHeapSize));
  CHECK(value == 32 << 20);
  cudaFuncCache config = cudaFuncCachePreferNone;
  OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  OK(cudaDeviceGetCacheConfig(&config));
  CHECK(config == cudaFuncCachePreferL1);
}

void errors(int devices) {
  CHECK(cudaSetDevice(devices) == cudaErrorInvalidDevice);
  OK(cudaSetDevice(0));
  std::thread([] { OK(cudaGetLastError()); }).join();
  CHECK(cudaPeekAtLastError() == cudaErrorInvalidDevice);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  OK(cudaGetLastError());
  FAILS(cudaErrorInvalidValue, cudaGetDeviceCount(nullptr));
  CHECK(std::strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation") == 0);
  CHECK(std::strcmp(cudaGetErrorString(cudaSuccess), "no error") == 0);
  CHECK(cudaGetErrorString(static_cast<cudaError_t>(997)) != nullptr);
}

void two_devices() {
  int* first = new_word(1);
  OK(cudaSetDevice(1));
  int current = 0;
  OK(cudaGetDevice(&current));
  CHECK(current == 1);
  std::thread([&] { OK(cudaGetDevice(&current)); }).join();
  CHECK(current == 0);
  CHECK(read_counter() == 7);  // Each device has its own.
  int* second = new_word();
  cudaPointerAttributes where;
  OK(cudaPointerGetAttributes(&where, second));
  CHECK(where.device == 1);
  OK(cudaMemcpyPeer(second, 1, first, 0, sizeof(int)));
  append<<<1, 1>>>(second, 2);
  CHECK(read(second) == 12);

  int can = 0;
  OK(cudaDeviceCanAccessPeer(&can, 1, 0));
  if (can) {
    FAILS(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(0));
    OK(cudaDeviceEnablePeerAccess(0, 0));
    FAILS(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(0, 0));
    cudaEvent_t written;
    OK(cudaEventCreate(&written));
    delay(0);
    append<<<1, 1>>>(first, 3);
    OK(cudaEventRecord(written));
    OK(cudaSetDevice(0));
    OK(cudaStreamWaitEvent(0, written));
    append<<<1, 1>>>(first, 4);
    CHECK(read(first) == 134);
  }
  OK(cudaSetDevice(0));
}

int main() {
  int devices = 0;
  OK(cudaGetDeviceCount(&devices));
  CHECK(devices > 0);
  properties();
  choice(devices);
  settings();
  errors(devices);
  count<<<1, 1>>>();
  CHECK(read_counter() == 8);
  if (devices > 1) two_devices();

  int* word = new_word();
  OK(cudaDeviceReset());
  FAILS(cudaErrorInvalidValue, cudaFree(word));
  CHECK(read_counter() == 7);
  count<<<1, 1>>>();
  CHECK(read_counter() == 8);
  return finish();
}
