// Archives in the format of `ar`.
#pragma once

#include <vector>

#include "support/bytes.hpp"

namespace cp {

inline constexpr std::string_view archive_magic = "!<arch>\n";
inline constexpr std::string_view thin_archive_magic = "!<thin>\n";

struct ArchiveMember {
  std::string_view name;
  std::string_view contents;
};

// Points into the file. Reads GNU's and BSD's long names, and leaves out the tables of names and symbols.
std::vector<ArchiveMember> read_archive(Bytes file);

// Adds to `archive`, which may be empty.
void add_member(std::string& archive, std::string_view name, std::string_view contents);

}  // namespace cp
