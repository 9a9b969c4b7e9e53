// How cpcc stores device code in an object file, and how the runtime library finds it there.
#pragma once

#include <array>
#include <cstdint>

namespace cp {

// Clang puts this in the section .hip_fatbin, aligned to 8 bytes or more, and passes it to
// __hipRegisterFatBinary. A bundle of `size` bytes follows it.
struct EmbeddedCode {
  static constexpr std::array<char, 8> expected_mark{'\x89', 'C', 'P', 'E', '\r', '\n', '\x1a', '\n'};
  static constexpr uint64_t current_version = 1;

  enum class Kind : uint64_t {
    whole,        // The finished code of one source file.
    relocatable,  // No bundle follows. The file's code is in the linked code that lists its `id`.
    linked,       // The result of a device link.
  };

  std::array<char, 8> mark = expected_mark;
  uint64_t version = current_version;
  Kind kind = Kind::whole;
  uint64_t size = 0;
  uint64_t id = 0;  // Of a relocatable file.
};

}  // namespace cp

// Each device link adds a constructor that calls this, before the files with these ids are registered. A
// program may have several device links. If two list one id, a file belongs to the last call before its
// registration. NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __cpRegisterLinkedCode(const cp::EmbeddedCode* code, const uint64_t* ids, uint64_t id_count);
