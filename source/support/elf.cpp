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
  if (header_.e_shoff == 0) return;
  // A count or index that passes 16 bits is in the first section's header.
  const auto first = file.at<Elf64_Shdr>(header_.e_shoff);
  for (uint64_t i = 0; i < (header_.e_shnum ? header_.e_shnum : first.sh_size); ++i)
    sections_.push_back({file.at<Elf64_Shdr>(header_.e_shoff + i * sizeof(Elf64_Shdr))});
  const Bytes names =
      contents(section(header_.e_shstrndx == SHN_XINDEX ? first.sh_link : header_.e_shstrndx));
  Visits visit(file);
  for (Section& each : sections_) {
    each.name = visit(names.text_at(each.sh_name));
    // A vendor's own kind of section may have a size and no contents, as NVIDIA's shared memory does.
    if (each.sh_type != SHT_NULL && each.sh_type < SHT_LOPROC) contents(each);
  }
}

std::string Elf::machine_of(Bytes file) {
  const unsigned machine = file.at<Elf64_Ehdr>(0).e_machine;
  for (const auto& [number, name] : {std::pair<unsigned, const char*>{EM_X86_64, "x86-64"},
                                     {EM_AARCH64, "AArch64"},
                                     {EM_CUDA, "an NVIDIA GPU"},
                                     {EM_AMDGPU, "an AMD GPU"}})
    if (machine == number) return name;
  return cat("machine ", machine);
}

const Elf::Section& Elf::section(size_t index) const {
  if (index >= sections_.size()) file_.refuse("has no section ", index);
  return sections_[index];
}

Bytes Elf::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? file_.part(0, 0) : file_.part(section.sh_offset, section.sh_size);
}

std::optional<Bytes> Elf::contents(std::string_view section_name) const {
  for (const Section& each : sections_) {
    if (each.name == section_name) return contents(each);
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
      found.push_back({visit(names.text_at(entry.st_name)), entry, each.sh_offset + at});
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
