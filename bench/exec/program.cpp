#include "program.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdio>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/spread.hpp"

namespace cp::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Launch = decltype(&cuLaunchKernel);

const Library& driver() {
  static const Library library("libcuda.so.1");
  return library;
}

void* look_up(decltype(&cuGetProcAddress) get, const char* name) {
  void* found = nullptr;
  if (get(name, &found, CUDA_VERSION, 0, nullptr) != CUDA_SUCCESS || !found)
    fail(CP_RESULT_ERROR_UNAVAILABLE, "the driver has no ", name);
  return found;
}

void* look_up(const char* name) { return look_up(CP_FUNCTION(driver(), cuGetProcAddress_v2), name); }

void check(CUresult result, const char* name) {
  if (result != CUDA_SUCCESS) fail(CP_RESULT_ERROR_SYSTEM, name, " gave error ", result);
}
#define CALL(name, ...) check(reinterpret_cast<decltype(&(name))>(look_up(#name))(__VA_ARGS__), #name)

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void start_driver() {
  CUcontext context = nullptr;
  CALL(cuInit, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, 0);
  CALL(cuCtxSetCurrent, context);
}

class Work {
 public:
  explicit Work(const char* path) : code_(read_file(path)) {
    CUlibrary library = nullptr;
    CALL(cuLibraryLoadData, &library, code_.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    CALL(cuLibraryGetKernel, &kernel_, library, "copy");
    CALL(cuMemAlloc, &memory_, 4);
    CALL(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  }

  // The seconds that the calls took. The queue is emptied afterwards, so that no call waits for the GPU.
  double launch(Launch function, int count) {
    void* arguments[] = {&memory_, &memory_};
    const Clock::time_point start = Clock::now();
    for (int done = 0; done < count; ++done) {
      check(function(reinterpret_cast<CUfunction>(kernel_), 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr),
            "cuLaunchKernel");
    }
    const double seconds = seconds_since(start);
    CALL(cuStreamSynchronize, stream_);
    return seconds;
  }

 private:
  std::string code_;
  CUkernel kernel_ = nullptr;
  CUdeviceptr memory_ = 0;
  CUstream stream_ = nullptr;
};

}  // namespace

void start_and_launch(const char* path) {
  const Clock::time_point start = Clock::now();
  start_driver();
  const double starting = seconds_since(start);
  Work(path).launch(reinterpret_cast<Launch>(look_up("cuLaunchKernel")), 1);
  const Clock::time_point end = Clock::now();
  CALL(cuDevicePrimaryCtxRelease, 0);
  const double ending = seconds_since(end);
  std::printf("%f\n", starting + ending);
}

void time_launches(const char* path) {
  constexpr int rounds = 2001;
  constexpr int launches = 100;
  start_driver();
  Work work(path);
  const auto given = reinterpret_cast<Launch>(look_up("cuLaunchKernel"));
  // The C library's own dlsym passes by the preloaded one.
  const auto own_dlsym = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34"));
  void* const own_get = own_dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuGetProcAddress_v2");
  const auto own = reinterpret_cast<Launch>(
      look_up(reinterpret_cast<decltype(&cuGetProcAddress)>(own_get), "cuLaunchKernel"));
  work.launch(given, launches);
  // On the tests' stand-in, a launch then does nothing.
  if (void* const idle = driver().find("stand_in_idle")) reinterpret_cast<void (*)()>(idle)();

  std::vector<double> plain;
  std::vector<double> added;
  for (int round = 0; round < rounds; ++round) {
    const double first = work.launch(round % 2 ? own : given, launches) * 1e9 / launches;
    const double second = work.launch(round % 2 ? given : own, launches) * 1e9 / launches;
    plain.push_back(round % 2 ? first : second);
    added.push_back(round % 2 ? second - first : first - second);
  }
  const Spread more = spread(added);
  std::printf("%d %f %f %f %f\n", given != own, spread(plain).median, more.low, more.median, more.high);
}

}  // namespace cp::bench
