// The stand-in runs the PTX that a cubin was assembled from, and not its instructions. The tests' wrappers of
// ptxas and nvJitLink attach that PTX to the real tool's cubin, as one more section for each module.
#pragma once

#include <elf.h>

#include <cstring>
#include <string>
#include <string_view>

namespace stand_in {

inline constexpr uint32_t ptx_section_type = SHT_LOUSER + 0x707478;

// Adds the PTX to the end of the file, and then a new table of sections.
inline void attach_ptx(std::string& cubin, std::string_view ptx) {
  Elf64_Ehdr header;
  std::memcpy(&header, cubin.data(), sizeof header);
  const std::string table = cubin.substr(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const Elf64_Shdr section{
      .sh_type = ptx_section_type, .sh_offset = cubin.size(), .sh_size = ptx.size(), .sh_addralign = 1};
  cubin += ptx;
  cubin.resize((cubin.size() + 7) / 8 * 8);
  header.e_shoff = cubin.size();
  ++header.e_shnum;
  cubin.append(table).append(reinterpret_cast<const char*>(&section), sizeof section);
  std::memcpy(cubin.data(), &header, sizeof header);
}

}  // namespace stand_in
