#include "driver.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "injector.hpp"
#include "support/error.hpp"

namespace faults {
namespace {

bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != name.npos; });
}

// 1 for a call that makes an object, and -1 for one that ends one. The drivers name them alike.
int objects_made_by(std::string_view name) {
  // HIP counts no references to its contexts, and a Level Zero module's log comes with the module.
  if (has_any(name, {"Get", "hipDevicePrimaryCtxRetain", "BuildLog"})) return 0;
  if (has_any(name, {"Destroy", "Free", "Release", "Unload", "Unregister", "Unmap"})) return -1;
  return has_any(name, {"Create", "Alloc", "Malloc", "Retain", "Load", "Register", "Instantiate",
                        "EndCapture", "Reserve", "MemMap", "Import", "Open", "clLinkProgram"});
}

// These fail only on a bad argument.
bool cannot_fail(std::string_view name) {
  return has_any(name, {"Current", "hipSetDevice", "GetError", "LastError", "CaptureMode"}) ||
         name == "hipGetDevice";
}

// When one of these fails, the object is gone or the work is over all the same.
bool takes_effect_anyway(std::string_view name) {
  return objects_made_by(name) < 0 || has_any(name, {"Synchronize", "EndCapture", "HostSignal", "HostReset",
                                                     "clFinish", "clWait", "clSetUserEventStatus"});
}

// A barrier is the only way to wait for a Level Zero list, so a driver that refuses all has lost the device.
bool is_picked(std::string_view name) {
  const Verdict verdict = judge(Source::driver_call, current_stack());
  return verdict == Verdict::first_fault ||
         (verdict == Verdict::later_fault && name != "zeCommandListAppendBarrier");
}

std::atomic<int> error = 0;
std::atomic<bool> lost = false;
std::mutex mutex;
long live = 0;
auto& tally = *new std::map<std::string_view, size_t>;  // Never destroyed: the exit may call the driver.

int intercept(const char* name, const std::function<int()>& call) {
  const bool fails = !cannot_fail(name) && (lost || is_picked(name));
  if (fails && !takes_effect_anyway(name)) return error;
  const int result = call();
  if (const int made = objects_made_by(name); made && result == 0) {
    const std::scoped_lock lock(mutex);
    live += made;
    ++tally[name];
  }
  return fails ? error.load() : result;
}

void* load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library) cp::fail(CP_RESULT_ERROR_UNAVAILABLE, dlerror());
  return library;
}

}  // namespace

const Relay& connect_relay(const std::string& relay_path, const std::string& driver_path) {
  auto& connected = *static_cast<Relay*>(dlsym(load(relay_path), "relay"));
  connected.driver = load(driver_path);
  connected.intercept = intercept;
  return connected;
}

void set_driver_error(int result) { error = result; }
void set_device_lost(bool is_lost) { lost = is_lost; }

long live_driver_objects() {
  const std::scoped_lock lock(mutex);
  return live;
}

std::string take_driver_tally() {
  const std::scoped_lock lock(mutex);
  std::string text;
  for (const auto& [name, count] : std::exchange(tally, {})) text += cp::cat(' ', name, ':', count);
  return text;
}

}  // namespace faults
