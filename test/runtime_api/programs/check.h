// What the programs share. Each ends with status 0 and the line "passed" if all its checks held.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

inline std::atomic<int> failures{0};

inline void check(bool holds, const char* what, int line) {
  if (holds) return;
  std::printf("line %d: %s\n", line, what);
  ++failures;
}

inline void expect(int given, int wanted, const char* what, int line) {
  if (given == wanted) return;
  std::printf("line %d: %s gave %d, not %d\n", line, what, given, wanted);
  ++failures;
}

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define OK(...) expect(__VA_ARGS__, 0, #__VA_ARGS__, __LINE__)
// The call fails with this error, which is then the thread's last.
#define FAILS(error, ...)                              \
  (expect(__VA_ARGS__, error, #__VA_ARGS__, __LINE__), \
   expect(cudaGetLastError(), error, "the last error", __LINE__))

inline int finish() {
  if (failures == 0) std::puts("passed");
  return failures != 0;
}

#ifndef __HIPCC__

template <class Value>
Value read(const Value* on_device) {
  Value value{};
  OK(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

inline int* new_word(int value = 0) {
  int* word = nullptr;
  OK(cudaMalloc(&word, sizeof *word));
  OK(cudaMemcpy(word, &value, sizeof value, cudaMemcpyHostToDevice));
  OK(cudaDeviceSynchronize());
  return word;
}

// Appends a decimal digit, so that a word shows the order of the launches.
static __global__ void append(int* word, int digit) { *word = *word * 10 + digit; }

// Delays the stream's later work, so that work which fails to wait for it comes first.
inline void delay(cudaStream_t stream) {
  OK(cudaLaunchHostFunc(
      stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }, nullptr));
}

// Holds a stream until it is opened. If a call waits for it by mistake, it gives up, and that is a failure.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) { OK(cudaLaunchHostFunc(stream, hold, this)); }
  void open() {
    opened_ = true;
    while (!passed_) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

 private:
  static void hold(void* data) {
    Gate& gate = *static_cast<Gate*>(data);
    for (int left = 10000; left > 0 && !gate.opened_; --left)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    CHECK(gate.opened_);
    gate.passed_ = true;
  }

  std::atomic<bool> opened_{false};
  std::atomic<bool> passed_{false};
};

#endif
