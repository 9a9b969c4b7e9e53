// Reading a 64-bit ELF file that may be truncated or wrong.
#pragma once

#include <elf.h>

#include <optional>
#include <vector>

#include "support/bytes.hpp"

namespace cp {

// It points into the file. Fails as Bytes does, unless every section and segment lies inside.
class Elf {
 public:
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };

  explicit Elf(Bytes file);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  const Elf64_Shdr& section(size_t index) const;
  Bytes contents(const Elf64_Shdr& section) const;
  std::optional<Bytes> contents(std::string_view section_name) const;

  // Of the table of that type: SHT_SYMTAB or SHT_DYNSYM.
  std::vector<Symbol> symbols(uint32_t table) const;
  std::optional<Bytes> note(std::string_view owner, uint32_t type) const;

 private:
  Bytes file_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace cp
