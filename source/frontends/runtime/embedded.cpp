#include "frontends/runtime/embedded.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace cp::runtime_api {
namespace {

using Maker = Embedded::Maker;

constexpr uint32_t cuda_wrapper_mark = 0x466243b1;
constexpr uint32_t hip_wrapper_mark = 0x48495046;
constexpr uint32_t fatbin_mark = 0xba55ed50;
constexpr std::string_view offload_bundle_mark = "__CLANG_OFFLOAD_BUNDLE__";

template <class Value>
Value read(const char* start, size_t offset = 0) {
  Value value;
  std::memcpy(&value, start + offset, sizeof value);
  return value;
}

bool begins(const char* start, std::string_view mark) {
  return std::strncmp(start, mark.data(), mark.size()) == 0;
}

// After the mark come a count, and for each entry its offset, its size, the size of its name, and the name.
size_t size_of_offload_bundle(const char* start) {
  size_t next = offload_bundle_mark.size() + 8;
  size_t end = next;
  for (auto left = read<uint64_t>(start, offload_bundle_mark.size()); left > 0; --left) {
    end = std::max<size_t>(end, read<uint64_t>(start, next) + read<uint64_t>(start, next + 8));
    next += 24 + read<uint64_t>(start, next + 16);
  }
  return std::max(end, next);
}

// A cubin ends with its tables.
size_t size_of_cubin(const char* start) {
  const auto header = read<Elf64_Ehdr>(start);
  return std::max(header.e_shoff + header.e_shnum * header.e_shentsize,
                  header.e_phoff + header.e_phnum * header.e_phentsize);
}

}  // namespace

Embedded read_embedded(const void* registered) noexcept {
  const char* start = static_cast<const char*>(registered);
  if (!start) return {};
  // A wrapper is a mark, a version and a pointer. Flang passes the code with none.
  if (const auto mark = read<uint32_t>(start); mark == cuda_wrapper_mark || mark == hip_wrapper_mark)
    start = read<const char*>(start, 8);
  if (!start) return {};
  if (begins(start, {EmbeddedCode::expected_mark.data(), EmbeddedCode::expected_mark.size()})) {
    const auto* header = reinterpret_cast<const EmbeddedCode*>(start);
    if (header->version != EmbeddedCode::current_version) return {};
    return {Maker::cpcc, {start + sizeof *header, header->size}, header};
  }
  if (read<uint32_t>(start) == fatbin_mark)
    return {Maker::nvcc, {start, read<uint16_t>(start, 6) + read<uint64_t>(start, 8)}};
  if (begins(start, ELFMAG)) return {Maker::nvcc, {start, size_of_cubin(start)}};
  if (begins(start, "//") || begins(start, ".version")) return {Maker::nvcc, start};
  if (begins(start, offload_bundle_mark)) return {Maker::hipcc, {start, size_of_offload_bundle(start)}};
  // A compressed offload bundle states its size from version 2, and in 64 bits from version 3.
  if (const auto version = read<uint16_t>(start, 4); begins(start, "CCOB") && version >= 2)
    return {Maker::hipcc, {start, version == 2 ? read<uint32_t>(start, 8) : read<uint64_t>(start, 8)}};
  return {};
}

}  // namespace cp::runtime_api
