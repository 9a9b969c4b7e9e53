#include "targets/intel/binary.hpp"

#include "support/elf.hpp"
#include "support/limits.hpp"

namespace cp::intel {

std::vector<Section> sections_of(std::string_view binary, std::string_view name) {
  const Bytes bytes(binary, name);
  if (!binary.starts_with(ELFMAG "\2")) bytes.refuse("is not a binary for an Intel GPU");
  const Elf elf(bytes);
  const Bytes names = elf.contents(elf.section(elf.header().e_shstrndx));
  Visits visit(bytes);
  std::vector<Section> sections;
  sections.reserve(elf.sections().size());
  for (const Elf64_Shdr& each : elf.sections())
    sections.push_back({visit(names.text_at(each.sh_name)), each.sh_type, elf.contents(each).view()});
  return sections;
}

std::string_view spirv_of(std::string_view binary, std::string_view name) {
  constexpr uint32_t spirv_section = 0xff000009;
  for (const Section& section : sections_of(binary, name))
    if (section.type == spirv_section) return section.contents;
  Bytes(binary, name)
      .refuse(
          "is not a binary for an Intel GPU, or lacks the SPIR-V that describes its kernels (ocloc's "
          "-exclude_ir)");
}

}  // namespace cp::intel
