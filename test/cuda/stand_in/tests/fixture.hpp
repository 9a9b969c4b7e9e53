// What the tests of the stand-in itself share. They call the driver's API directly, as an application would.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cp/cp.hpp>
#include <functional>
#include <future>

#include "catch.hpp"
#include "stand_in.hpp"
#include "support/files.hpp"

inline void ok(CUresult result) { CHECK(result == CUDA_SUCCESS); }

// Runs the work, and returns what it wrote to standard error.
inline std::string printed_by(const std::function<void()>& work) {
  const cp::FileDescriptor original(dup(STDERR_FILENO));
  const cp::FileDescriptor file(memfd_create("stderr", 0));
  dup2(file.get(), STDERR_FILENO);
  work();
  dup2(original.get(), STDERR_FILENO);
  lseek(file.get(), 0, SEEK_SET);
  return file.read_all("standard error");
}

// Checks that the call fails with that error, and prints the line that would fail any other test.
#define CHECK_BREAKS(call, error, rule)                                    \
  do {                                                                     \
    CUresult result = CUDA_SUCCESS;                                        \
    const std::string printed = printed_by([&] { result = (call); });      \
    CHECK(result == (error));                                              \
    CHECK_THAT(printed, contains("CUDA rule broken: ") && contains(rule)); \
  } while (false)

// Holds a stream back until open() is called, or the gate is destroyed.
class Gate {
 public:
  explicit Gate(CUstream stream) {
    const auto wait = [](void* opened) {
      std::unique_ptr<std::future<void>>(static_cast<std::future<void>*>(opened))->wait();
    };
    ok(cuLaunchHostFunc(stream, wait, new std::future(shut_->get_future())));
  }
  void open() { shut_.reset(); }

 private:
  std::optional<std::promise<void>> shut_{std::in_place};  // Its end makes the future ready.
};

// The contexts of both devices. The first is current, and has two streams, an event and 16 bytes of memory.
struct Driver {
  Driver() {
    ok(cuDevicePrimaryCtxRetain(&first, 0));
    ok(cuDevicePrimaryCtxRetain(&second, 1));
    ok(cuCtxPushCurrent(first));
    for (CUstream* stream : {&one, &other}) ok(cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
    ok(cuEventCreate(&event, 0));
    ok(cuMemAlloc(&memory, 16));
  }
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() {
    cuMemFree(memory);
    cuEventDestroy(event);
    for (CUstream stream : {one, other}) cuStreamDestroy(stream);
    cuCtxPopCurrent(&first);
    for (const int device : {0, 1}) cuDevicePrimaryCtxRelease(device);
  }

  // The stand-in's device memory is the host's, so a test can look at it without a copy.
  int first_byte() const { return *reinterpret_cast<const char*>(memory); }

  CUcontext first = nullptr;
  CUcontext second = nullptr;
  CUstream one = nullptr;
  CUstream other = nullptr;
  CUevent event = nullptr;
  CUdeviceptr memory = 0;
};
