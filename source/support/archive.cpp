#include "support/archive.hpp"

#include "support/limits.hpp"

namespace cp {
namespace {

// A member's header is text in fixed columns.
constexpr size_t header_size = 60;
constexpr size_t name_width = 16;
constexpr size_t size_column = 48;
constexpr size_t size_width = 10;
constexpr std::string_view header_end = "`\n";
constexpr std::string_view bsd_name = "#1/";  // The name's length follows, and the name starts the contents.

std::string padded(std::string text, size_t width) {
  text.resize(width, ' ');
  return text;
}

}  // namespace

std::vector<ArchiveMember> read_archive(Bytes file) {
  if (file.view().starts_with(thin_archive_magic))
    file.refuse(
        "is a thin archive, which only names its members; give those files, or make it without ar's T");
  const auto number = [&](std::string_view text) {
    const auto value = parse_number(trim(text));
    if (!value) file.refuse("is damaged: a member's header lacks a number");
    return *value;
  };
  std::vector<ArchiveMember> members;
  Bytes long_names = file.part(0, 0);
  for (uint64_t at = archive_magic.size(); at < file.size(); at += at % 2) {
    const std::string_view header = file.part(at, header_size).view();
    if (!header.ends_with(header_end)) file.refuse("is damaged: a member has no header");
    Bytes contents = file.part(at + header_size, number(header.substr(size_column, size_width)));
    at += header_size + contents.size();
    std::string_view name = trim(header.substr(0, name_width));
    if (name == "//") long_names = contents;
    if (is_one_of(name, {"/", "//", "/SYM64/"})) continue;
    if (name.starts_with(bsd_name)) {
      name = contents.part(0, number(name.substr(bsd_name.size()))).view();
      contents = contents.part(name.size(), contents.size() - name.size());
    } else if (name.starts_with('/')) {
      const uint64_t start = number(name.substr(1));
      name = long_names.part(start, long_names.size() - start).view();
    }
    name = name.substr(0, member_name_limit);
    name = name.substr(0, name.find_first_of(std::string_view("\n\0", 2)));
    if (name.ends_with('/')) name.remove_suffix(1);
    if (members.size() == parts_limit) file.refuse("is over the limit of ", parts_limit, " members");
    members.push_back({name, contents.view()});
  }
  return members;
}

void add_member(std::string& archive, std::string_view name, std::string_view contents) {
  if (archive.empty()) archive = archive_magic;
  archive +=
      cat(padded(cat(bsd_name, name.size()), name_width), padded("0", 12), padded("0", 6), padded("0", 6),
          padded("644", 8), padded(cat(name.size() + contents.size()), size_width), header_end, name);
  archive += contents;
  if (archive.size() % 2) archive += '\n';
}

}  // namespace cp
