// What the programs share. Each prints "ok", or the values that were wrong.
#pragma once

#include <cstdio>
#include <cstdlib>

inline int failures = 0;

inline void expect(const char* what, int at, double got, double wanted, double tolerance = 0) {
  if (got == wanted || std::abs(got - wanted) <= tolerance * std::abs(wanted)) return;
  std::printf("%s[%d] is %.17g, not %.17g\n", what, at, got, wanted);
  ++failures;
}

template <class T>
T* zeros(int count) {
  T* memory = nullptr;
  if (cudaMallocManaged(&memory, count * sizeof(T)) != cudaSuccess) std::exit(2);
  for (int i = 0; i < count; ++i) memory[i] = T();
  return memory;
}

inline void wait() {
  const cudaError_t error = cudaDeviceSynchronize();
  if (error == cudaSuccess && cudaGetLastError() == cudaSuccess) return;
  std::printf("a kernel failed: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

inline int verdict() {
  if (failures == 0) std::puts("ok");
  return failures != 0;
}
