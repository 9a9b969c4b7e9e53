// A graph that the application captured from a stream on which libcp enqueued. The application may launch it
// at any time, so this keeps what those commands use until the driver says that the graph is gone.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/object.hpp"

namespace cp::runtime {

class CapturedGraph final : public Object {
 public:
  CapturedGraph() : Object(0) {}
  std::string label() const override { return "a captured graph"; }

  // Keeps `object` alive, and with it the `owner` that its destructor needs, such as a build's program.
  void keep(Object& owner, std::shared_ptr<const void> object) {
    const std::scoped_lock lock(mutex_);
    const void* const key = object.get();
    kept_.try_emplace(key, Kept{Ref(owner), std::move(object)});
  }

  // The driver's callback for a destroyed graph. Its thread must not call the driver, so the end is put off.
  static void on_destroyed(void* graph) noexcept { static_cast<CapturedGraph*>(graph)->postpone_end(); }

 private:
  struct Kept {
    Ref<Object> owner;
    std::shared_ptr<const void> object;
  };

  std::mutex mutex_;
  std::map<const void*, Kept> kept_;
};

}  // namespace cp::runtime
