// The stand-in's first device, and ways to call the driver as an application would.
#pragma once

#include <level_zero/ze_api.h>

#include <cp/cp.hpp>

#include "catch.hpp"
#include "failure.hpp"
#include "support/library.hpp"

#define ZE(name) CP_FUNCTION(cp::Library("libze_loader.so.1"), ze##name)

using Words = std::vector<uint32_t>;

struct Rig {
  ze_context_handle_t native_context() const {
    return static_cast<ze_context_handle_t>(
        cp::detail::fetch<void*>(cpContextGetNative, context.get(), device.get()));
  }
  ze_device_handle_t native_device() const {
    return reinterpret_cast<ze_device_handle_t>(cp::detail::fetch<uint64_t>(cpDeviceGetNative, device.get()));
  }

  cp::Device device = cp::Device::best();
  cp::Context context{device};
  cp::Buffer<uint32_t> words{context, 8};
  cp::Queue queue{context};
};

// Calls one of the functions that the stand-in has for tests.
template <class Result, class... Arguments>
Result ask_stand_in(const char* name, Arguments... arguments) {
  Result (*function)(Arguments...) = nullptr;
  cp::Library(COUNTED_DRIVER).bind(function, name);
  return function(arguments...);
}
