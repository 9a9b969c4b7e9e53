// HIP in a .cpp file, as hipcc takes it.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void store(int* place, int value) { *place = value; }

int main() {
  int* place = nullptr;
  int value = 0;
  if (hipMalloc(&place, sizeof value) != hipSuccess) return 1;
  hipLaunchKernelGGL(store, 1, 1, 0, 0, place, 7);
  if (hipMemcpy(&value, place, sizeof value, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  std::printf("HIP: %d\n", value);
  return 0;
}
