// Pieces are in a section of their own, since clang embeds nothing in a file that has only device functions.
// The section is not loaded with the program. The linker joins the sections of the objects that it takes, so
// its output tells which those were.
#include "frontends/cpcc/relocatable.hpp"

#include <algorithm>
#include <filesystem>

#include "support/bytes.hpp"
#include "support/elf.hpp"

namespace cp::cpcc {
namespace {

constexpr std::string_view section = ".cp_relocatable";

// A record is this mark and five fields, each a size of 64 bits and that many bytes: the version, the ids,
// and for a piece its name, targets and bundle. A record with no name lists the ids that a device link
// serves.
constexpr std::string_view mark = "\211CPR\r\n\x1a\n";
constexpr std::string_view version = "1";

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string record(const std::vector<uint64_t>& ids, const Piece& piece) {
  std::string bytes(mark);
  for (const std::string& field :
       {std::string(version), join(ids, ","), piece.name, join(piece.code.targets, ","), piece.code.bytes})
    bytes += bytes_of(uint64_t{field.size()}) + field;
  return bytes;
}

// Assembly, inside a C string, for the contents of a file.
std::string included(std::string_view contents, Steps& steps) {
  const std::string path = steps.temporary("data");
  write_file(path, contents);
  std::string escaped;
  for (const unsigned char c : path) escaped += cat("\\\\", c >> 6, c >> 3 & 7, c & 7);
  return cat(R"(.incbin \")", escaped, R"(\"\n)");
}

// "R" keeps the section through --gc-sections.
std::string in_own_section(std::string_view contents, Steps& steps) {
  return cat("__asm__(\".pushsection ", section, R"(,\"R\",%progbits\n)", included(contents, steps),
             ".popsection\");\n");
}

// A device link's object defines this symbol for each of its pieces, and the piece's object declares it. So
// the linker takes the former out of an archive. Nothing uses the symbol, so it may also stay undefined.
std::string linked_symbol(uint64_t id) { return "__cp_linked_" + hex(id); }

void read_records(Bytes bytes, Relocatables& found) {
  for (size_t at = bytes.view().find(mark); at != std::string_view::npos; at = bytes.view().find(mark, at)) {
    at += mark.size();
    const auto field = [&] {
      const Bytes part = bytes.part(at + sizeof(uint64_t), bytes.at<uint64_t>(at));
      at += sizeof(uint64_t) + part.size();
      return part.view();
    };
    if (field() != version) bytes.refuse("has device code from another release of cpcc; compile it again");
    std::vector<uint64_t> ids;
    for (const std::string_view text : split(field(), ',')) {
      const auto id = parse_number(text);
      if (!id) bytes.refuse("has damaged device code");
      ids.push_back(*id);
    }
    Piece piece{ids[0], std::string(field())};
    for (const std::string_view target : split(field(), ',')) piece.code.targets.emplace_back(target);
    piece.code.bytes = field();
    if (piece.name.empty()) {
      found.linked.insert(ids.begin(), ids.end());
    } else {
      found.pieces.push_back(std::move(piece));
    }
  }
}

}  // namespace

std::string embedded(EmbeddedCode header, std::string_view bundle) {
  header.size = bundle.size();
  return cat(bytes_of(header), bundle);
}

std::string piece_source(const Piece& piece, Steps& steps) {
  return cat(in_own_section(record({piece.id}, piece), steps),
             "__asm__(\".globl ", linked_symbol(piece.id), "\");\n");
}

std::string linked_code_source(const std::string& bundle, const std::vector<uint64_t>& ids, Steps& steps) {
  std::string text = in_own_section(record(ids, {}), steps);
  for (const uint64_t id : ids)
    text += cat("__attribute__((weak, visibility(\"hidden\"))) char ", linked_symbol(id), ";\n");
  text += cat(R"(__asm__(".pushsection .hip_fatbin,\"a\"\n.balign 8\n__cp_linked_code:\n)",
              included(embedded({.kind = EmbeddedCode::Kind::linked}, bundle), steps), ".popsection\");\n");
  text += cat("static const unsigned long ids[] = {", join(ids, "ul, "), "ul};\n");
  return text + R"(
extern const char __cp_linked_code[] __attribute__((visibility("hidden")));
void __cpRegisterLinkedCode(const void* code, const unsigned long* ids, unsigned long count);
__attribute__((constructor(101))) static void register_code(void) {
  __cpRegisterLinkedCode(__cp_linked_code, ids, sizeof ids / sizeof *ids);
}
)";
}

Relocatables find_relocatables(const std::string& path) {
  const MappedFile file(path);
  const Bytes bytes(file.contents(), path);
  Relocatables found;
  if (bytes.view().starts_with(ELFMAG)) {
    if (const auto records = Elf(bytes).contents(section)) read_records(*records, found);
  } else if (bytes.view().starts_with("!<arch>\n")) {
    read_records(bytes, found);
  }
  return found;
}

}  // namespace cp::cpcc
