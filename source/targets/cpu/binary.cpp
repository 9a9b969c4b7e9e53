#include "targets/cpu/binary.hpp"

#include <elf.h>

#include <array>
#include <cstring>

#include "support/bytes.hpp"
#include "targets/cpu/architecture.hpp"

namespace cp::cpu {
namespace {

struct Footer {
  uint64_t library_size = 0;
  uint64_t checksum = 0;
  std::array<char, 8> magic{'c', 'p', '.', 'h', 'o', 's', 't', '\n'};
};

// FNV-1a. It finds damage; a binary is code, so it is as trusted as the program that loads it.
uint64_t checksum(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

Bytes tables_of(std::string_view bytes) { return {bytes, "the host binary"}; }

std::string describe(std::string_view bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || !bytes.starts_with(ELFMAG)) return "has no whole ELF header";
  switch (const unsigned machine = tables_of(bytes).at<Elf64_Ehdr>(0).e_machine) {
    case EM_X86_64:
      return "is x86-64 code that is cut short, or that libcp did not build";
    case EM_AARCH64:
      return "is AArch64 code that is cut short, or that libcp did not build";
    case EM_CUDA:
      return "is for NVIDIA CUDA GPUs";
    case EM_AMDGPU:
      return "is for AMD GPUs";
    default:
      return cat("is for ELF machine ", machine);
  }
}

}  // namespace

std::string pack(const Binary& binary) {
  std::string bytes = binary.library + to_string(binary.manifest);
  const Footer footer{binary.library.size(), checksum(bytes)};
  return bytes.append(reinterpret_cast<const char*>(&footer), sizeof footer);
}

Binary unpack(std::string_view bytes, std::string_view name) {
  const std::string problem = cat(name, " is not a binary for host (", native_architecture(), "): it ");
  if (!bytes.ends_with({Footer().magic.data(), Footer().magic.size()}) || bytes.size() < sizeof(Footer)) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, problem, describe(bytes));
  }
  const auto footer = tables_of(bytes).at<Footer>(bytes.size() - sizeof(Footer));
  bytes.remove_suffix(sizeof footer);
  if (footer.library_size > bytes.size() || footer.checksum != checksum(bytes)) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, problem, "is damaged");
  }
  return {std::string(bytes.substr(0, footer.library_size)),
          parse_manifest(bytes.substr(footer.library_size), name)};
}

void bind_imports(std::string& library, const std::function<void*(const std::string&)>& resolve) {
  const auto header = tables_of(library).at<Elf64_Ehdr>(0);
  const auto section = [&](uint64_t index) {
    return tables_of(library).at<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (unsigned index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_DYNSYM) continue;
    const uint64_t names = section(table.sh_link).sh_offset;
    for (uint64_t at = sizeof(Elf64_Sym); at < table.sh_size; at += sizeof(Elf64_Sym)) {
      auto symbol = tables_of(library).at<Elf64_Sym>(table.sh_offset + at);
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const std::string name(tables_of(library).text_at(names + symbol.st_name));
      // An absolute symbol that binds locally: glibc has honoured these since 2.28.
      symbol.st_value = reinterpret_cast<uintptr_t>(resolve(name));
      symbol.st_shndx = SHN_ABS;
      symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
      symbol.st_other = STV_HIDDEN;
      std::memcpy(&library[table.sh_offset + at], &symbol, sizeof symbol);
    }
  }
}

}  // namespace cp::cpu
