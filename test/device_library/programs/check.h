// What the programs share. Each prints "ok" and returns 0 only if all its checks held.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif

inline int failures = 0;

// Reports a failure with printf's arguments, but only the first few.
#define CHECK(condition, ...)                                \
  do {                                                       \
    if (!(condition) && ++failures <= 20) {                  \
      printf("%s:%d: %s: ", __FILE__, __LINE__, #condition); \
      printf(__VA_ARGS__);                                   \
      printf("\n");                                          \
    }                                                        \
  } while (0)

inline void must(API(Error_t) error) {
  if (error == API(Success)) return;
  printf("%s\n", API(GetErrorString)(error));
  exit(1);
}

inline int verdict() {
  puts(failures ? "failed" : "ok");
  return failures != 0;
}

// An array in device memory.
template <class T>
class Array {
 public:
  explicit Array(size_t size) : Array(std::vector<T>(size)) {}
  explicit Array(const std::vector<T>& values) : size_(values.size()) {
    must(API(Malloc)(&data_, size_ * sizeof(T)));
    must(API(Memcpy)(data_, values.data(), size_ * sizeof(T), API(MemcpyHostToDevice)));
  }
  Array(const Array&) = delete;
  ~Array() { must(API(Free)(data_)); }

  T* data() const { return data_; }
  std::vector<T> read() const {
    must(API(GetLastError)());
    std::vector<T> values(size_);
    must(API(Memcpy)(values.data(), data_, size_ * sizeof(T), API(MemcpyDeviceToHost)));
    return values;
  }

 private:
  T* data_;
  size_t size_;
};

// In a kernel, records the line of a check that fails in `*failed`.
#define EXPECT(...) atomicMax(failed, (__VA_ARGS__) ? 0 : __LINE__)

// Runs a kernel that uses EXPECT.
template <class... Parameters, class... Arguments>
void expect(void (*kernel)(int*, Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  const Array<int> failed(1);
  kernel<<<grid, block>>>(failed.data(), arguments...);
  const int line = failed.read()[0];
  CHECK(line == 0, "the kernel's check at line %d", line);
}

// Bits that look random, and are the same everywhere.
__host__ __device__ inline unsigned scramble(unsigned seed) {
  seed = (seed ^ seed >> 16) * 0x9e3779b1u;
  seed = (seed ^ seed >> 15) * 0x85ebca77u;
  return seed ^ seed >> 13;
}
