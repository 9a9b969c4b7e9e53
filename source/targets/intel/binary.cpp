#include "targets/intel/binary.hpp"

#include "support/elf.hpp"

namespace cp::intel {

std::string_view spirv_of(std::string_view binary, std::string_view name) {
  constexpr uint32_t spirv_section = 0xff000009;
  const Bytes bytes(binary, name);
  if (!binary.starts_with(ELFMAG "\2")) bytes.refuse("is not a binary for an Intel GPU");
  const Elf elf(bytes);
  for (const Elf::Section& section : elf.sections())
    if (section.sh_type == spirv_section) return elf.contents(section).view();
  bytes.refuse(
      "is not a binary for an Intel GPU, or lacks the SPIR-V that describes its kernels (ocloc's "
      "-exclude_ir)");
}

}  // namespace cp::intel
