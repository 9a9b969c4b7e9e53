#include "level_zero/driver.hpp"

#include "runtime/object.hpp"
#include "support/library.hpp"

namespace cp::level_zero {
namespace {

struct Meaning {
  ze_result_t result;
  const char* name;
  cp_result_t code;
};

#define CP_MEANS(result, code) \
  Meaning { ZE_RESULT_ERROR_##result, "ZE_RESULT_ERROR_" #result, CP_RESULT_ERROR_##code }
constexpr Meaning meanings[] = {
    CP_MEANS(DEVICE_LOST, DEVICE_FAULT),
    CP_MEANS(DEVICE_REQUIRES_RESET, DEVICE_FAULT),
    CP_MEANS(OUT_OF_HOST_MEMORY, OUT_OF_MEMORY),
    CP_MEANS(OUT_OF_DEVICE_MEMORY, OUT_OF_MEMORY),
    CP_MEANS(UNSUPPORTED_SIZE, OUT_OF_MEMORY),
    CP_MEANS(MODULE_BUILD_FAILURE, BUILD_FAILED),
    CP_MEANS(MODULE_LINK_FAILURE, BUILD_FAILED),
    CP_MEANS(INVALID_MODULE_UNLINKED, BUILD_FAILED),
    CP_MEANS(INVALID_NATIVE_BINARY, INVALID_IMAGE),
    CP_MEANS(UNINITIALIZED, UNAVAILABLE),
    CP_MEANS(DEPENDENCY_UNAVAILABLE, UNAVAILABLE),
    CP_MEANS(UNSUPPORTED_FEATURE, UNSUPPORTED),
    CP_MEANS(INVALID_ARGUMENT, INVALID_ARGUMENT),
    CP_MEANS(INVALID_NULL_HANDLE, INVALID_ARGUMENT),
    CP_MEANS(INVALID_KERNEL_NAME, NOT_FOUND),
    CP_MEANS(INVALID_GLOBAL_NAME, NOT_FOUND),
    CP_MEANS(INVALID_GROUP_SIZE_DIMENSION, INVALID_LAUNCH),
    CP_MEANS(INVALID_GLOBAL_WIDTH_DIMENSION, INVALID_LAUNCH),
    CP_MEANS(INVALID_KERNEL_ARGUMENT_INDEX, INVALID_LAUNCH),
    CP_MEANS(INVALID_KERNEL_ARGUMENT_SIZE, INVALID_LAUNCH),
};
#undef CP_MEANS

}  // namespace

Api ze;

void load_driver() {
  const Library loader("libze_loader.so.1");
#define CP_BIND(name) loader.bind(ze.name, "ze" #name);
  CP_LEVEL_ZERO_FUNCTIONS(CP_BIND)
#undef CP_BIND
}

void raise(ze_result_t result, std::string_view what) {
  for (const Meaning& meaning : meanings)
    if (meaning.result == result) fail(meaning.code, what, ": ", meaning.name, " (", hex(result), ')');
  fail(CP_RESULT_ERROR_DRIVER, what, ": Level Zero's result ", hex(result));
}

std::shared_ptr<char> own_memory(ze_context_handle_t context, void* allocation) {
  return {static_cast<char*>(allocation),
          [context](char* memory) { log_failure(ze.MemFree(context, memory), "freeing memory"); }};
}

void log_failure(ze_result_t result, const char* what) noexcept {
  // At exit the loader may have ended first, and the driver's objects with it.
  if (result != ZE_RESULT_ERROR_UNINITIALIZED) runtime::finish(what, [&] { check(result, "it failed"); });
}

}  // namespace cp::level_zero
