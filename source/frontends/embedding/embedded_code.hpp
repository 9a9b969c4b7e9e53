// How cpcc stores device code in an object file, and how the runtime library finds it there.
#pragma once

#include <array>
#include <cstdint>

namespace cp {

// Clang puts this in the section .hip_fatbin, aligned to 8 bytes or more, and passes it to
// __hipRegisterFatBinary. A bundle of `size` bytes follows it. A file with no device code has the size 0.
struct EmbeddedCode {
  static constexpr std::array<char, 8> expected_mark{'\x89', 'C', 'P', 'E', '\r', '\n', '\x1a', '\n'};
  static constexpr uint64_t current_version = 1;

  enum class Kind : uint64_t {
    whole,        // The finished code of one source file.
    relocatable,  // One source file's share of the linked code. What runs is that, and never this.
    linked,       // All relocatable code of one executable or library, after the device link.
  };

  std::array<char, 8> mark = expected_mark;
  uint64_t version = current_version;
  Kind kind = Kind::whole;
  uint64_t size = 0;
};

}  // namespace cp

// The device link adds a constructor that calls this before any relocatable code of its executable or library
// is registered.
extern "C" void __cpRegisterLinkedCode(const cp::EmbeddedCode* code);  // NOLINT(bugprone-reserved-identifier)
