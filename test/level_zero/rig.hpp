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

// A timed event that the application owns.
class NativeEvent {
 public:
  explicit NativeEvent(const Rig& rig) : rig_(rig) {
    const ze_event_pool_desc_t pool{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                    ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, 1};
    REQUIRE(ZE(EventPoolCreate)(rig.native_context(), &pool, 0, nullptr, &pool_) == ZE_RESULT_SUCCESS);
    const ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC};
    REQUIRE(ZE(EventCreate)(pool_, &event, &handle_) == ZE_RESULT_SUCCESS);
  }
  NativeEvent(const NativeEvent&) = delete;
  NativeEvent& operator=(const NativeEvent&) = delete;
  ~NativeEvent() {
    ZE(EventDestroy)(handle_);
    ZE(EventPoolDestroy)(pool_);
  }

  void signal() const { REQUIRE(ZE(EventHostSignal)(handle_) == ZE_RESULT_SUCCESS); }
  void reset() const { REQUIRE(ZE(EventHostReset)(handle_) == ZE_RESULT_SUCCESS); }
  std::shared_ptr<cp_event_s> import() const {
    return {cp::detail::fetch<cp_event_handle_t>(cpEventImportNative, rig_.context.get(), rig_.device.get(),
                                                 handle_, CP_EVENT_TIMED),
            cpEventRelease};
  }

 private:
  const Rig& rig_;
  ze_event_pool_handle_t pool_ = nullptr;
  ze_event_handle_t handle_ = nullptr;
};

// Calls one of the functions that the stand-in has for tests.
template <class Result, class... Arguments>
Result ask_stand_in(const char* name, Arguments... arguments) {
  Result (*function)(Arguments...) = nullptr;
  cp::Library(COUNTED_DRIVER).bind(function, name);
  return function(arguments...);
}
