#include "support/elf.hpp"

#include "support/limits.hpp"

namespace cp {

Elf::Elf(Bytes file) : file_(file), header_(file.at<Elf64_Ehdr>(0)) {
  if (!file.view().starts_with(ELFMAG) || header_.e_ident[EI_CLASS] != ELFCLASS64)
    file.refuse("is not a 64-bit ELF file");
  for (uint64_t i = 0; i < header_.e_phnum; ++i) {
    const auto segment = file.at<Elf64_Phdr>(header_.e_phoff + i * sizeof(Elf64_Phdr));
    file.part(segment.p_offset, segment.p_filesz);
  }
  for (uint64_t i = 0; i < header_.e_shnum; ++i)
    contents(sections_.emplace_back(file.at<Elf64_Shdr>(header_.e_shoff + i * sizeof(Elf64_Shdr))));
}

const Elf64_Shdr& Elf::section(size_t index) const {
  if (index >= sections_.size()) file_.refuse("has no section ", index);
  return sections_[index];
}

Bytes Elf::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? file_.part(0, 0) : file_.part(section.sh_offset, section.sh_size);
}

std::optional<Bytes> Elf::contents(std::string_view section_name) const {
  const Bytes names = contents(section(header_.e_shstrndx));
  Visits visit(file_);
  for (const Elf64_Shdr& each : sections_) {
    if (visit(names.text_at(each.sh_name)) == section_name) return contents(each);
  }
  return std::nullopt;
}

std::vector<Elf::Symbol> Elf::symbols(uint32_t table) const {
  std::vector<Symbol> found;
  Visits visit(file_);
  for (const Elf64_Shdr& each : sections_) {
    if (each.sh_type != table) continue;
    const Bytes entries = contents(each);
    const Bytes names = contents(section(each.sh_link));
    for (size_t at = 0; at < entries.size(); at += sizeof(Elf64_Sym)) {
      const auto entry = entries.at<Elf64_Sym>(at);
      found.push_back({visit(names.text_at(entry.st_name)), entry});
    }
    break;
  }
  return found;
}

std::optional<Bytes> Elf::note(std::string_view owner, uint32_t type) const {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  Visits visit(file_);
  for (const Elf64_Shdr& each : sections_) {
    if (each.sh_type != SHT_NOTE) continue;
    const Bytes notes = visit(contents(each));
    for (uint64_t at = 0; at < notes.size();) {
      const auto head = notes.at<Elf64_Nhdr>(at);
      const uint64_t body = at + sizeof head + padded(head.n_namesz);
      if (head.n_type == type && visit(notes.text_at(at + sizeof head)) == owner)
        return notes.part(body, head.n_descsz);
      at = body + padded(head.n_descsz);
    }
  }
  return std::nullopt;
}

}  // namespace cp
