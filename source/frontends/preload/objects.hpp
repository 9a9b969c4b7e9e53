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

// None for the heap.
inline std::optional<Object> object_at(const void* address) {
  struct Search {
    const void* address;
    std::optional<Object> found;
  } search{address};
  const auto look = [](dl_phdr_info* info, size_t, void* data) {
    Search& wanted = *static_cast<Search*>(data);
    const Object object{info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
    if (object.holds(PT_LOAD, wanted.address)) wanted.found = object;
    return wanted.found ? 1 : 0;
  };
  dl_iterate_phdr(look, &search);
  return search.found;
}

}  // namespace cp::preload
