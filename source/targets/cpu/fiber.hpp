// A fiber: a function with a stack of its own, which a processor thread can leave and later go on with.
#pragma once

#include <cstddef>

namespace cp::cpu {

// It stays on the processor thread that starts it, and can be started again once it has ended.
class Fiber {
 public:
  // Fails with OUT_OF_MEMORY, or with UNSUPPORTED on a processor other than x86-64.
  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // These two return when the fiber has ended or called suspend(). `body` must not throw.
  void start(void (*body)());
  void resume();

  // These two are called on the fiber. end() runs no destructors.
  void suspend();
  [[noreturn]] void end();

 private:
  [[noreturn]] static void begin(Fiber* fiber);
  char* bottom() const;
  void forget_frames();

  char* memory_;
  bool guarded_ = false;
  void (*body_)() = nullptr;
  void* own_stack_ = nullptr;  // The stack pointers, each while the other side runs.
  void* caller_stack_ = nullptr;
  // For AddressSanitizer.
  const void* caller_bottom_ = nullptr;
  size_t caller_size_ = 0;
};

}  // namespace cp::cpu
