// Device, constant and managed variables. It is also compiled by nvcc and linked with libcp's runtime.
#include "check.h"

__device__ int total = 100;
static __device__ int history[4];
__constant__ float weights[4] = {1, 2, 3, 4};
__managed__ int visits = 5;
namespace tally {
__managed__ long long sums[3] = {10, 20, 30};
}

template <int step>
__global__ void visit() {
  total += static_cast<int>(weights[2]) * step;
  history[visits % 4] = total;
  visits += 1;
  tally::sums[1] += step;
}

int main() {
  CHECK(visits == 5 && tally::sums[2] == 30);  // Before any call.
  visit<1><<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  CHECK(visits == 6 && tally::sums[1] == 21);

  const float weight = 50;
  OK(cudaMemcpyToSymbol(weights, &weight, sizeof weight, 2 * sizeof weight));
  visits = 7;
  visit<2><<<1, 1>>>();
  int seen[4] = {};
  OK(cudaMemcpyFromSymbol(seen, history, sizeof seen));
  CHECK(seen[0] == 0 && seen[1] == 103 && seen[3] == 203);

  int* address = nullptr;
  size_t size = 0;
  OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), total));
  OK(cudaGetSymbolSize(&size, weights));
  CHECK(read(address) == 203 && size == sizeof(float[4]));
  OK(cudaMemset(address, 0, sizeof(int)));

  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  int value = 9;
  delay(stream);
  OK(cudaMemcpyToSymbolAsync(visits, &value, sizeof value, 0, cudaMemcpyHostToDevice, stream));
  value = 0;
  visit<1><<<1, 1, 0, stream>>>();
  OK(cudaMemcpyFromSymbolAsync(&value, total, sizeof value, 0, cudaMemcpyDeviceToHost, stream));
  OK(cudaStreamSynchronize(stream));
  CHECK(value == 50 && visits == 10);

  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  CHECK(device.warpSize == 32 && device.managedMemory == 1 && device.multiProcessorCount > 0);
  int devices = 0;
  OK(cudaGetDeviceCount(&devices));
  if (devices > 1) {  // A managed variable is one for all devices.
    OK(cudaSetDevice(1));
    visit<1><<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
    CHECK(visits == 11 && value == 103);
  }

  FAILS(cudaErrorInvalidValue, cudaMemcpyFromSymbol(seen, total, sizeof seen));
  FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(history, seen, sizeof seen, 4));
  FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(value, seen, sizeof value));
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(total, seen, 4, 0, cudaMemcpyDeviceToHost));
  return finish();
}
