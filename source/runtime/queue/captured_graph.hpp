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

  // `owner` is what `object` needs in order to end, such as the program of a build.
  void keep(Object& owner, std::shared_ptr<const void> object) {
    const std::scoped_lock lock(mutex_);
    const void* const key = object.get();
    kept_.try_emplace(key, Kept{Ref(owner), std::move(object)});
  }

  // The driver's callback, on a thread that may not call the driver. It gives up the only reference.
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
