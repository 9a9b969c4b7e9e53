// How a stand-in driver refuses a call, and how it keeps track of handles. A call that breaks one of the
// driver's documented rules fails, and prints a line that fails the test even if the error is ignored.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>

namespace stand_in {

// "CUDA" or "HIP". Each stand-in defines it.
extern const char* const api_name;

inline constexpr int most_devices = 3;

// The errors of the shared code. CUDA and HIP give them the same numbers.
namespace error {
inline constexpr int invalid_value = 1;
inline constexpr int out_of_memory = 2;
inline constexpr int invalid_device = 101;
inline constexpr int invalid_handle = 400;
inline constexpr int not_ready = 600;
inline constexpr int illegal_address = 700;
inline constexpr int peer_already_enabled = 704;
inline constexpr int peer_not_enabled = 705;
inline constexpr int already_registered = 712;
inline constexpr int launch_failure = 719;
inline constexpr int cooperative_too_large = 720;
inline constexpr int not_supported = 801;
inline constexpr int capture_unsupported = 900;
inline constexpr int capture_invalidated = 901;
}  // namespace error

// Thrown to end a call with that error.
struct Refusal {
  int result;
};

// Refuses with an error that a correct caller may meet, such as a full device.
void expect(bool condition, int otherwise);
// Refuses what a correct caller never does, and prints "<API> rule broken: <text>".
void rule(bool kept, int otherwise, std::string_view text);

// Runs the body of a call. Returns 0, or the error that it was refused with.
int result_of(const std::function<void()>& body);

// Owns the objects of one type that were made and not yet destroyed. An object's address is its handle.
template <class Object>
class Live {
 public:
  template <class Handle>
  static Object& add(Handle** handle, std::unique_ptr<Object> object) {
    const std::scoped_lock lock(mutex);
    objects().insert(object.get());
    *handle = reinterpret_cast<Handle*>(object.get());
    return *object.release();
  }
  static bool has(void* handle) {
    const std::scoped_lock lock(mutex);
    return objects().contains(handle);
  }
  static Object& get(void* handle) {
    const std::scoped_lock lock(mutex);
    rule(objects().contains(handle), error::invalid_handle, "a handle was destroyed, or never made");
    return *static_cast<Object*>(handle);
  }
  static std::unique_ptr<Object> take(void* handle) {
    Object& object = get(handle);
    const std::scoped_lock lock(mutex);
    objects().erase(handle);
    return std::unique_ptr<Object>(&object);
  }
  static size_t count() {
    const std::scoped_lock lock(mutex);
    return objects().size();
  }

 private:
  static std::set<void*>& objects() {
    static auto& all = *new std::set<void*>;  // Never destroyed: a static destructor may call.
    return all;
  }
  static inline std::mutex mutex;
};

}  // namespace stand_in
