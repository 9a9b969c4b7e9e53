// The live objects of one type. A handle is an object's address, and is checked before it is used.
#pragma once

#include <mutex>
#include <unordered_map>

#include "frontends/runtime/calls.hpp"

namespace cp::runtime_api {

// `if_unknown` is the error for a handle that is null or destroyed.
template <class Handle, class Object, cudaError_t if_unknown>
class Handles {
 public:
  static Handle add(std::shared_ptr<Object> object) {
    const auto handle = reinterpret_cast<Handle>(object.get());
    const std::scoped_lock lock(table().mutex);
    table().live.emplace(handle, std::move(object));
    return handle;
  }

  static std::shared_ptr<Object> find(Handle handle) {
    const std::scoped_lock lock(table().mutex);
    return entry_of(handle)->second;
  }

  static std::shared_ptr<Object> remove(Handle handle) {
    const std::scoped_lock lock(table().mutex);
    return std::move(table().live.extract(entry_of(handle)).mapped());
  }

  template <class Condition>
  static std::vector<std::shared_ptr<Object>> remove_if(Condition holds) {
    std::vector<std::shared_ptr<Object>> removed;
    const std::scoped_lock lock(table().mutex);
    for (const auto& [handle, object] : table().live) {
      if (holds(*object)) removed.push_back(object);
    }
    for (const auto& object : removed) table().live.erase(reinterpret_cast<Handle>(object.get()));
    return removed;
  }

 private:
  struct Table {
    std::mutex mutex;
    std::unordered_map<Handle, std::shared_ptr<Object>> live;
  };

  static Table& table() { return global<Table>(); }
  static auto entry_of(Handle handle) {
    const auto entry = table().live.find(handle);
    require(entry != table().live.end(), if_unknown);
    return entry;
  }
};

}  // namespace cp::runtime_api
