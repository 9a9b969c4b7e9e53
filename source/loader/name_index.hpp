// One image's registrations, by name. A compiler's runtime may make 100,000 before main, where the nodes of a
// standard hash table would cost more than all the rest.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "loader/registry.hpp"

namespace cp::loader {

class NameIndex {
 public:
  struct Slot {
    size_t hash;
    const Registration* registration;  // Null until the caller fills it.
  };

  // The slot that has the name, or else the one where it belongs. It is valid until the next call.
  Slot& slot_for(std::string_view name) {
    if (++asked_ * 4 > slots_.size() * 3) {
      const std::vector<Slot> old =
          std::exchange(slots_, std::vector<Slot>(std::max<size_t>(16, 2 * slots_.size())));
      for (const Slot& slot : old) {
        if (slot.registration) probe(slot.hash, slot.registration->name) = slot;
      }
    }
    const size_t hash = std::hash<std::string_view>()(name);
    Slot& slot = probe(hash, name);
    asked_ -= slot.registration ? 1 : 0;
    slot.hash = hash;
    return slot;
  }

 private:
  template <class Name>
  Slot& probe(size_t hash, const Name& name) {
    for (size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (!slot.registration || (slot.hash == hash && slot.registration->name == name)) return slot;
    }
  }

  std::vector<Slot> slots_;
  size_t asked_ = 0;  // At least as many as are filled.
};

}  // namespace cp::loader
