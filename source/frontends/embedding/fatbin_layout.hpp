// NVIDIA's container of cubins and PTX. NVIDIA does not document this layout; tests hold it to nvcc's output.
#pragma once

#include <cstdint>

namespace cp::fatbin {

struct Header {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t entries_size;
};

// Its code follows it, at `header_size`.
struct Entry {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t compressed_size;
  uint32_t options_offset;  // From the entry's start to its Options, or 0.
  uint32_t code_version;
  uint32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t original_size;
};
static_assert(sizeof(Entry) == 64);

// Where the text of the assembler's options is, from the entry's start.
struct Options {
  uint32_t offset;
  uint32_t size;
};

inline constexpr uint16_t ptx_kind = 1;
inline constexpr uint16_t cubin_kind = 2;
inline constexpr uint64_t lz4_flag = 0x2000;
inline constexpr uint64_t zstd_flag = 0x8000;
inline constexpr uint64_t specific_flag = 0x100000;
inline constexpr uint64_t family_flag = 0x200000;

}  // namespace cp::fatbin
