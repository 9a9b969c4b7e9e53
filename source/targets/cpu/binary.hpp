// A host binary: an ELF shared library, its manifest, and a footer with their sizes and checksum.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "targets/cpu/manifest.hpp"

namespace cp::cpu {

struct Binary {
  std::string library;
  Manifest manifest;
};

std::string pack(const Binary& binary);

// Fails with INVALID_IMAGE, `name` and the architecture.
Binary unpack(std::string_view bytes, std::string_view name);

// Gives each symbol that the library leaves undefined the address that `resolve` returns. The dynamic loader
// then looks nothing up, so no symbol of the process can take a variable's place.
void bind_imports(std::string& library, const std::function<void*(const std::string&)>& resolve);

}  // namespace cp::cpu
