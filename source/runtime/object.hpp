// Object, the reference-counted base of everything behind a handle, and access to the loader's services.
#pragma once

#include <cp/adapter.h>

#include <atomic>
#include <string>
#include <utility>

#include "support/api/arguments.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace cp::runtime {

[[gnu::visibility("hidden")]] extern const cp_loader_interface_t* loader;

// Turns the exception being handled into a result, and into the thread's error message.
cp_result_t report(const char* function) noexcept;

void log_exception(const char* what) noexcept;

// Throws what one of the loader's services returned, if it is a failure.
void check_service(cp_result_t result, std::string_view what);

// Runs work whose failure no result can carry, such as a destructor's. An exception is logged, and gives
// false. A device fault is logged only as INFO, since the call that met it has reported it.
template <class Work>
bool finish(const char* what, Work work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    log_exception(what);
    return false;
  }
}

class Object : public cp_handle_base_t {
 public:
  explicit Object(Features features) : cp_handle_base_t{loader->dispatch}, features_(features) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  void retain() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
  void drop() noexcept {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) end_when_possible();
  }
  // Called when the application releases a handle. A derived class may hide it to do more than drop().
  void release() noexcept { drop(); }

  // Ends the objects that were released where they could not end, as in a host function. Hold no lock.
  static void end_postponed() noexcept;
  static bool any_postponed() noexcept;

  // Takes a second reference if the caller's is the only one. Returns whether it did.
  bool claim() noexcept {
    uint64_t alone = 1;
    return references_.compare_exchange_strong(alone, 2, std::memory_order_acquire,
                                               std::memory_order_relaxed);
  }

  Features features() const { return features_; }
  bool has(cp_feature_t feature) const { return features_ & bit(feature); }

  // Fails with UNSUPPORTED unless the object's devices have all of `needs`.
  void require(Features needs) const {
    if (needs & ~features_) [[unlikely]]
      refuse(first_feature(needs & ~features_));
  }

  // The object's devices, for messages: "cuda:0 (sm_90)".
  virtual std::string label() const = 0;

 protected:
  // Deletes the object, which has no reference left. Unlike a destructor, it can call virtual functions.
  virtual void end() noexcept { delete this; }
  // Leaves end() to a later end_postponed(). It takes no lock.
  void postpone_end() noexcept;

 private:
  [[noreturn, gnu::cold]] void refuse(cp_feature_t missing) const;
  void end_when_possible() noexcept;

  Features features_;
  std::atomic<uint64_t> references_ = 1;
  Object* next_postponed_ = nullptr;
};

// One counted reference.
template <class T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T& object) : object_(&object) { object.retain(); }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_) object_->retain();
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->drop();
  }

  // Takes over the caller's reference.
  static Ref adopt(T& object) {
    Ref adopted;
    adopted.object_ = &object;
    return adopted;
  }

  template <class... Arguments>
  static Ref make(Arguments&&... arguments) {
    return adopt(*new T(std::forward<Arguments>(arguments)...));
  }

  // Gives the reference to the caller.
  T& detach() { return *std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }

 private:
  T* object_ = nullptr;
};

template <class T>
typename T::Handle handle_of(T& object) {
  return reinterpret_cast<typename T::Handle>(static_cast<cp_handle_base_t*>(&object));
}

// The object behind a handle known to be this adapter's, such as the one that routed the call here.
template <class T>
T& selected(typename T::Handle handle) {
  return *static_cast<T*>(reinterpret_cast<cp_handle_base_t*>(handle));
}

// The object behind any other handle. Fails with INVALID_HANDLE if it is another adapter's.
template <class T>
T& unwrap(typename T::Handle handle, const char* name) {
  if (reinterpret_cast<cp_handle_base_t*>(handle)->dispatch != loader->dispatch) checks::foreign_handle(name);
  return selected<T>(handle);
}

template <class T>
T* unwrap_optional(typename T::Handle handle, const char* name) {
  return handle ? &unwrap<T>(handle, name) : nullptr;
}

}  // namespace cp::runtime
