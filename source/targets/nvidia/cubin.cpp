// NVIDIA documents only that a cubin is ELF. The rest is what `cuobjdump -elf` shows, and tests hold it to
// nvcc's output.
#include "targets/nvidia/cubin.hpp"

#include <algorithm>
#include <map>

#include "build/slots.hpp"
#include "support/elf.hpp"
#include "support/limits.hpp"

namespace cp::nvidia {
namespace {

constexpr unsigned char cuda_object = 13;   // A variable's symbol type in a relocatable cubin.
constexpr unsigned char entry_mark = 0x10;  // In st_other, as are the state spaces.
constexpr unsigned char space_mask = 0xe0;
constexpr unsigned char global_space = 0x20;
constexpr unsigned char constant_space = 0x80;
constexpr uint8_t parameter_attribute = 0x17;
constexpr uint8_t large_parameter_attribute = 0x45;  // Where the parameters pass 4 KiB.
constexpr uint8_t specific_chip_attribute = 0x09;    // In .nv.compat.

class Reader {
 public:
  explicit Reader(Bytes file) : elf_(file), visit_(file) {
    for (const Elf::Section& section : elf_.sections()) by_name_.emplace(section.name, &section);
    if (!by_name_.contains(".symtab")) file.refuse("has no symbol table");
  }

  Cubin read() const {
    Cubin cubin{target(), elf_.header().e_type == ET_REL};
    for (const Elf::Symbol& symbol : elf_.symbols(SHT_SYMTAB))
      add(cubin, symbol.entry, std::string(symbol.name));
    std::ranges::sort(cubin.kernels, {}, &build::KernelInfo::symbol);
    return cubin;
  }

 private:
  // An attribute is a format, an id and 16 bits, which in format 4 are the size of a value that follows.
  template <class Take>
  void for_attributes(const std::string& section, Take take) const {
    const auto found = by_name_.find(section);
    if (found == by_name_.end()) return;
    const Bytes bytes = visit_(elf_.contents(*found->second));
    for (size_t at = 0; at < bytes.size(); at += 4) {
      const auto id = bytes.at<uint8_t>(at + 1);
      const bool sized = bytes.at<uint8_t>(at) == 4;
      const size_t size = sized ? bytes.at<uint16_t>(at + 2) : 0;
      take(id, sized ? bytes.part(at + 4, size) : bytes.part(at + 2, 2));
      at += size;
    }
  }

  Target target() const {
    const Elf64_Ehdr& header = elf_.header();
    // Version 8 of the ABI (CUDA 13, and sm_100 before it) moved the number up a byte, and the suffix out of
    // the flags.
    if (header.e_ident[EI_ABIVERSION] < 8)
      return {header.e_flags & 0xff, header.e_flags & 0x800 ? 'a' : '\0'};
    bool specific = header.e_flags & 0x8;
    for_attributes(".nv.compat", [&](uint8_t id, Bytes value) {
      if (id == specific_chip_attribute) specific = value.at<uint8_t>(0);
    });
    return {header.e_flags >> 8 & 0xff, specific ? 'a' : '\0'};
  }

  build::KernelInfo kernel(const std::string& symbol) const {
    std::map<uint16_t, build::KernelInfo::Parameter> by_position;
    for_attributes(".nv.info." + symbol, [&](uint8_t id, Bytes value) {
      if (id != parameter_attribute && id != large_parameter_attribute) return;
      const auto word = value.at<uint32_t>(8);
      by_position[value.at<uint16_t>(4)] = {
          {}, value.at<uint16_t>(6), id == parameter_attribute ? word >> 18 : word & 0xffff};
    });
    build::KernelInfo kernel{symbol, {}};
    for (const auto& [position, parameter] : by_position) kernel.parameters.push_back(parameter);
    return kernel;
  }

  void add(Cubin& cubin, const Elf64_Sym& symbol, const std::string& name) const {
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    const bool defined = symbol.st_shndx != SHN_UNDEF;
    if (type == STT_FUNC && defined && (symbol.st_other & entry_mark)) cubin.kernels.push_back(kernel(name));
    if (type == STT_FUNC && !defined && ELF64_ST_BIND(symbol.st_info) != STB_WEAK &&
        !name.starts_with("__") && name != "vprintf" && name != "malloc" && name != "free") {
      cubin.undefined_functions.push_back(name);
    }
    if (defined && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL) cubin.exports.push_back(name);
    if (const auto external = build::variable_of_slot(name)) return cubin.variables.push_back(*external);
    // The compiler's own constants and strings are no one's variables.
    if ((type != STT_OBJECT && type != cuda_object) || name.starts_with('$') || name.starts_with("__unnamed"))
      return;
    const std::string_view section =
        symbol.st_shndx < elf_.sections().size() ? elf_.section(symbol.st_shndx).name : "";
    const unsigned space = symbol.st_other & space_mask;
    const bool constant = defined ? section == ".nv.constant3" : space == constant_space;
    const bool global = defined ? section.starts_with(".nv.global") : space == global_space;
    if (constant || global) cubin.variables.push_back({name, symbol.st_size, constant, !defined, false});
  }

  Elf elf_;
  mutable Visits visit_;
  std::map<std::string_view, const Elf::Section*> by_name_;
};

}  // namespace

bool is_relocatable(std::string_view cubin) {
  return Bytes(cubin, "a cubin").at<Elf64_Ehdr>(0).e_type == ET_REL;
}

Cubin read_cubin(std::string_view bytes, const std::string& name) {
  const Bytes file(bytes, name);
  if (!bytes.starts_with(ELFMAG)) file.refuse("is neither a cubin nor a fatbin");
  if (file.at<Elf64_Ehdr>(0).e_machine != EM_CUDA)
    file.refuse("is not a cubin, but an ELF file for ", Elf::machine_of(file));
  return Reader(file).read();
}

}  // namespace cp::nvidia
