// Pieces are in a section of their own, since clang embeds nothing in a file that has only device functions.
// The section is not loaded with the program. The linker joins the sections of the objects that it takes, so
// its output tells which those were.
#include "frontends/cpcc/relocatable.hpp"

#include "frontends/embedding/relocatable_record.hpp"
#include "support/elf.hpp"

namespace cp::cpcc {
namespace {

// Assembly, inside a C string, for the contents of a file.
std::string included(std::string_view contents, Steps& steps) {
  const std::string path = steps.temporary("data");
  write_file(path, contents);
  std::string escaped;
  for (const unsigned char c : path) escaped += cat("\\\\", c >> 6, c >> 3 & 7, c & 7);
  return cat(R"(.incbin \")", escaped, R"(\"\n)");
}

// "R" keeps the section through --gc-sections.
std::string in_own_section(const RelocatableRecord& record, Steps& steps) {
  return cat("__asm__(\".pushsection ", RelocatableRecord::section, R"(,\"R\",%progbits\n)",
             included(record.write(), steps), ".popsection\");\n");
}

// A device link's object defines this symbol for each of its pieces, and the piece's object declares it. So
// the linker takes the former out of an archive. Nothing uses the symbol, so it may also stay undefined.
std::string linked_symbol(uint64_t id) { return "__cp_linked_" + hex(id); }

void read_records(Bytes bytes, Relocatables& found) {
  for (const auto& [ids, name, targets, bundle] : RelocatableRecord::read_all(bytes)) {
    if (name.empty()) {
      found.linked.insert(ids.begin(), ids.end());
    } else {
      found.pieces.push_back({ids[0], name, {bundle, targets}});
    }
  }
}

}  // namespace

std::string embedded(EmbeddedCode header, std::string_view bundle) {
  header.size = bundle.size();
  return cat(std::string_view(reinterpret_cast<const char*>(&header), sizeof header), bundle);
}

std::string piece_source(const Piece& piece, Steps& steps) {
  return cat(in_own_section({{piece.id}, piece.name, piece.code.targets, piece.code.bytes}, steps),
             "__asm__(\".globl ", linked_symbol(piece.id), "\");\n");
}

std::string linked_code_source(const std::string& bundle, const std::vector<uint64_t>& ids, Steps& steps) {
  std::string text = in_own_section({ids}, steps);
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
    if (const auto records = Elf(bytes).contents(RelocatableRecord::section)) read_records(*records, found);
  } else if (bytes.view().starts_with("!<arch>\n")) {
    read_records(bytes, found);
  }
  return found;
}

}  // namespace cp::cpcc
