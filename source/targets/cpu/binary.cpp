#include "targets/cpu/binary.hpp"

#include <array>
#include <cstring>

#include "support/elf.hpp"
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

}  // namespace

std::string pack(const Binary& binary) {
  std::string bytes = binary.library + to_string(binary.manifest);
  const Footer footer{binary.library.size(), checksum(bytes)};
  return bytes.append(reinterpret_cast<const char*>(&footer), sizeof footer);
}

Binary unpack(std::string_view bytes, std::string_view name) {
  const std::string problem = cat(name, " is not a binary for host (", native_architecture(), "): it ");
  if (!bytes.ends_with({Footer().magic.data(), Footer().magic.size()}) || bytes.size() < sizeof(Footer)) {
    if (bytes.size() < sizeof(Elf64_Ehdr) || !bytes.starts_with(ELFMAG))
      fail(CP_RESULT_ERROR_INVALID_IMAGE, problem, "has no whole ELF header");
    fail(CP_RESULT_ERROR_INVALID_IMAGE, problem, "is an ELF file for ", Elf::machine_of({bytes, name}),
         " that libcp did not build for the host, or that is cut short");
  }
  const auto footer = Bytes(bytes, name).at<Footer>(bytes.size() - sizeof(Footer));
  bytes.remove_suffix(sizeof footer);
  if (footer.library_size > bytes.size() || footer.checksum != checksum(bytes)) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, problem, "is damaged");
  }
  return {std::string(bytes.substr(0, footer.library_size)),
          parse_manifest(bytes.substr(footer.library_size), name)};
}

void bind_imports(std::string& library, const std::function<void*(const std::string&)>& resolve) {
  for (auto [name, symbol, offset] : Elf({library, "the host binary"}).symbols(SHT_DYNSYM)) {
    if (symbol.st_shndx != SHN_UNDEF || name.empty()) continue;
    // An absolute symbol that binds locally: glibc has honoured these since 2.28.
    symbol.st_value = reinterpret_cast<uintptr_t>(resolve(std::string(name)));
    symbol.st_shndx = SHN_ABS;
    symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
    symbol.st_other = STV_HIDDEN;
    std::memcpy(&library[offset], &symbol, sizeof symbol);
  }
}

}  // namespace cp::cpu
