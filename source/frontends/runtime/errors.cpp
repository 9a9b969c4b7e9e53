// Error codes, their names and texts, and the messages on stderr.
#include <atomic>
#include <cstdio>
#include <mutex>
#include <set>

#include "frontends/runtime/calls.hpp"

namespace cp::runtime_api {
namespace {

constexpr size_t most_messages = 20;

struct Told {
  std::mutex mutex;
  std::set<std::string> messages;
};

std::atomic<bool> exiting = false;

struct Description {
  int code;
  const char* cuda_name;
  const char* hip_name;
  const char* text;
};

constexpr Description descriptions[] = {
    {0, "cudaSuccess", "hipSuccess", "no error"},
    {2, nullptr, "hipErrorOutOfMemory", nullptr},
    {3, nullptr, "hipErrorNotInitialized", nullptr},
#define __CP_ERROR(name, code, text) {code, "cudaError" #name, "hipError" #name, text},
#define __CP_CUDA_ERROR(name, code, text) {code, "cudaError" #name, nullptr, text},
#define __CP_HIP_ERROR(name, code) {code, nullptr, "hipError" #name, nullptr},
#include <cp_api/errors.h>
};

const char* describe(int code, const char* Description::* part) {
  for (const Description& description : descriptions) {
    if (description.code == code && description.*part) return description.*part;
  }
  return "unrecognized error code";
}

// libcp has one code for all faults. Its message has the driver's name for the kind.
cudaError_t code_of_fault(std::string_view message) {
  const std::string text = lower_case(message);
  for (const auto& [words, code] : {std::pair{"assert", cudaErrorAssert},
                                    {"illegal memory", cudaErrorIllegalAddress},
                                    {"illegal instruction", cudaErrorIllegalInstruction},
                                    {"misaligned", cudaErrorMisalignedAddress}}) {
    if (text.find(words) != std::string::npos) return code;
  }
  return cudaErrorLaunchFailure;
}

cudaError_t code_of(const Exception& failure) {
  const auto told = [&](cudaError_t code) {
    tell(failure.what());
    return code;
  };
  switch (failure.result()) {
      // clang-format off
    case CP_RESULT_ERROR_INVALID_ARGUMENT: return cudaErrorInvalidValue;
    case CP_RESULT_ERROR_INVALID_HANDLE: return cudaErrorInvalidResourceHandle;
    case CP_RESULT_ERROR_OUT_OF_MEMORY: return cudaErrorMemoryAllocation;
    case CP_RESULT_ERROR_OUT_OF_BOUNDS: return told(cudaErrorInvalidValue);
    case CP_RESULT_ERROR_UNSUPPORTED: return told(cudaErrorNotSupported);
    case CP_RESULT_ERROR_NOT_FOUND: return told(cudaErrorSymbolNotFound);
    case CP_RESULT_ERROR_UNAVAILABLE: return told(cudaErrorJitCompilerNotFound);
    case CP_RESULT_ERROR_INVALID_IMAGE: return told(cudaErrorNoKernelImageForDevice);
    case CP_RESULT_ERROR_BUILD_FAILED:
    case CP_RESULT_ERROR_INVALID_POLICY:
    case CP_RESULT_ERROR_POLICY_REFUSED: return told(cudaErrorInvalidKernelImage);
    case CP_RESULT_ERROR_INVALID_LAUNCH: return told(cudaErrorInvalidConfiguration);
    case CP_RESULT_ERROR_DEVICE_FAULT: return told(code_of_fault(failure.what()));
    case CP_RESULT_ERROR_SYSTEM: return told(cudaErrorOperatingSystem);
    case CP_RESULT_ERROR_FORKED: return exiting ? cudaErrorCudartUnloading : told(cudaErrorInitializationError);
    case CP_RESULT_ERROR_DRIVER: return exiting ? cudaErrorCudartUnloading : told(cudaErrorUnknown);
    default: return told(cudaErrorUnknown);
      // clang-format on
  }
}

}  // namespace

void refuse(cudaError_t code) { throw Failure{code}; }

void refuse(cudaError_t code, const std::string& reason) {
  tell(reason);
  refuse(code);
}

void tell(const std::string& message) noexcept try {
  // A fault's message comes again from each later call, after that call's name.
  const size_t colon = message.starts_with("cp") ? message.find(": ") : std::string::npos;
  const std::string line = colon < message.find(' ') ? message.substr(colon + 2) : message;
  Told& told = global<Told>();
  const std::scoped_lock lock(told.mutex);
  if (told.messages.size() == most_messages || !told.messages.insert(line).second) return;
  std::fprintf(stderr, "libcp: %s\n", line.c_str());
  if (told.messages.size() == most_messages) std::fputs("libcp: later messages are left out\n", stderr);
} catch (const std::bad_alloc&) {
  std::fprintf(stderr, "libcp: %s\n", message.c_str());
}

cudaError_t code_of_exception() noexcept try {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const Exception& failure) {
    return code_of(failure);
  }
} catch (const std::bad_alloc&) {
  return cudaErrorMemoryAllocation;
} catch (const std::exception& failure) {
  tell(failure.what());
  return cudaErrorUnknown;
}

void note_exit() noexcept { exiting = true; }

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaError_t cudaGetLastError() { return std::exchange(this_thread.last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return this_thread.last_error; }

const char* cudaGetErrorName(cudaError_t error) { return describe(error, &Description::cuda_name); }
const char* cudaGetErrorString(cudaError_t error) { return describe(error, &Description::text); }
CP_EXPORT const char* hipGetErrorName(int error) { return describe(error, &Description::hip_name); }
CP_EXPORT const char* hipGetErrorString(int error) { return describe(error, &Description::text); }
