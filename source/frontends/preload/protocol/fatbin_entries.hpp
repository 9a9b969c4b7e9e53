// The headers of a fatbin's entries. No code is read or unpacked.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "frontends/embedding/fatbin_layout.hpp"

namespace cp::preload {

inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";

// The fatbin at `start`, of which no more than `room` bytes can be read.
inline std::string_view fatbin_at(const char* start, size_t room) {
  fatbin::Header header{};
  std::memcpy(&header, start, std::min(sizeof header, room));
  return {start, std::min<size_t>(header.header_size + header.entries_size, room)};
}

struct FatbinEntry : fatbin::Entry {
  std::string_view options;  // That the compiler gave the assembler, with spaces between.
};

// Those before the first damaged one. Nothing if `code` is no fatbin.
inline std::vector<FatbinEntry> entries_of(std::string_view code) {
  const auto read = [](std::string_view from, size_t at, auto& value) {
    const bool inside = at <= from.size() && sizeof value <= from.size() - at;
    if (inside) std::memcpy(&value, from.data() + at, sizeof value);
    return inside;
  };
  std::vector<FatbinEntry> entries;
  fatbin::Header header{};
  if (!code.starts_with(fatbin_magic) || !read(code, 0, header)) return entries;
  fatbin::Entry entry{};
  for (size_t at = header.header_size; read(code, at, entry); at += entry.header_size + entry.padded_size) {
    if (entry.header_size < sizeof entry || entry.padded_size > code.size()) break;
    const std::string_view head = code.substr(at, entry.header_size);
    fatbin::Options options{};
    const bool has_options = entry.options_offset >= sizeof entry &&
                             read(head, entry.options_offset, options) && options.offset <= head.size();
    entries.push_back({entry, has_options ? head.substr(options.offset, options.size) : ""});
  }
  return entries;
}

}  // namespace cp::preload
