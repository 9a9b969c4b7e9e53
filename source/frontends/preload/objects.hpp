// The program and the libraries that are loaded in this process.
#pragma once

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace cp::preload {

struct Object {
  // Whether the address is in a segment of this type.
  bool holds(uint32_t type, const void* address) const {
    return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
      return segment.p_type == type &&
             reinterpret_cast<uintptr_t>(address) - base - segment.p_vaddr < segment.p_memsz;
    });
  }

  const char* path;  // Empty for the program.
  uintptr_t base;
  std::span<const Elf64_Phdr> segments;
};

template <class Visit>
void for_each_object(Visit visit) {
  const auto each = [](dl_phdr_info* info, size_t, void* data) {
    (*static_cast<Visit*>(data))(
        Object{info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}});
    return 0;
  };
  dl_iterate_phdr(each, &visit);
}

// None for the heap.
inline std::optional<Object> object_at(const void* address) {
  std::optional<Object> found;
  for_each_object([&](const Object& object) {
    if (object.holds(PT_LOAD, address)) found = object;
  });
  return found;
}

}  // namespace cp::preload
