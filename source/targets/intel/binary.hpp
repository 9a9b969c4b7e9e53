// The ELF files that Intel's compiler writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cp::intel {

// The views point into the binary.
struct Section {
  std::string_view name;
  uint32_t type;
  std::string_view contents;
};

// These fail with INVALID_IMAGE. `name` is for that message.
std::vector<Section> sections_of(std::string_view binary, std::string_view name);

// The SPIR-V that the binary was compiled from.
std::string_view spirv_of(std::string_view binary, std::string_view name);

}  // namespace cp::intel
