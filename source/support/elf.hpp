// Reading a 64-bit ELF file that may be truncated or wrong.
#pragma once

#include <elf.h>

#include <optional>
#include <vector>

#include "support/bytes.hpp"

namespace cp {

// It points into the file. Fails as Bytes does, unless every standard section and every segment lies inside.
class Elf {
 public:
  struct Section : Elf64_Shdr {
    std::string_view name;
  };
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
    uint64_t offset;  // Of the entry, in the file.
  };

  explicit Elf(Bytes file);

  // What an ELF file is for, in words: "x86-64", "an AMD GPU". It reads only the header.
  static std::string machine_of(Bytes file);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section& section(size_t index) const;
  Bytes contents(const Elf64_Shdr& section) const;
  std::optional<Bytes> contents(std::string_view section_name) const;

  // `table` is SHT_SYMTAB or SHT_DYNSYM.
  std::vector<Symbol> symbols(uint32_t table) const;
  std::optional<Bytes> note(std::string_view owner, uint32_t type) const;

 private:
  Bytes file_;
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
};

}  // namespace cp
