// Finds the device code that a compiler put into the host's executable.
#pragma once

#include <string_view>

#include "frontends/embedding/embedded_code.hpp"

namespace cp::runtime_api {

struct Embedded {
  enum class Maker { cpcc, nvcc, hipcc, unknown };  // nvcc stands for all that make CUDA's formats.

  Maker maker = Maker::unknown;
  std::string_view bytes;
  const EmbeddedCode* header = nullptr;  // cpcc's.
};

// Reads what __cudaRegisterFatBinary or __hipRegisterFatBinary is given. No size comes with it, so this
// trusts the sizes in the code's own header, as the program trusts the rest of its executable.
Embedded read_embedded(const void* registered) noexcept;

}  // namespace cp::runtime_api
