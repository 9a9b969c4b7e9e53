// The format is in LLVM's "User Guide for AMDGPU Backend": code objects of version 4 and later.
#include "targets/amd/code_object.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "build/slots.hpp"
#include "support/elf.hpp"
#include "targets/amd/target.hpp"

namespace cp::amd {
namespace {

constexpr uint32_t metadata_note = 32;

// Picks the target and kernels out of the MessagePack metadata. A depth limit bounds the parser's recursion.
class MetadataReader final : public nlohmann::json::json_sax_t {
 public:
  explicit MetadataReader(CodeObject& code) : code_(code) {}

  bool start_object(size_t /*size*/) override {
    if (path() == "/amdhsa.kernels/") code_.kernels.emplace_back();
    if (path() == "/amdhsa.kernels//.args/") code_.kernels.back().parameters.emplace_back();
    return start_array(0);
  }
  bool end_object() override {
    keys_.pop_back();
    if (path() == "/amdhsa.kernels//.args/" && std::exchange(hidden_, false))
      code_.kernels.back().parameters.pop_back();
    return true;
  }
  bool start_array(size_t /*size*/) override {
    keys_.emplace_back();
    return keys_.size() < 16;
  }
  bool end_array() override {
    keys_.pop_back();
    return true;
  }
  // A long or odd key becomes "?", so that path() stays short, and no key can pass for an array's item.
  bool key(std::string& name) override {
    keys_.back() = name.empty() || name.size() > 64 || name.find('/') != name.npos ? "?" : name;
    return true;
  }

  bool string(std::string& text) override {
    const std::string where = path();
    if (where == "/amdhsa.target") code_.target = target_in(text);
    if (where == "/amdhsa.kernels//.name") code_.kernels.back().symbol = text;
    if (where == "/amdhsa.kernels//.args//.name") parameter().name = source_name(text);
    if (where == "/amdhsa.kernels//.args//.value_kind") hidden_ = text.starts_with("hidden_");
    return true;
  }
  bool number_unsigned(uint64_t number) override {
    if (path() == "/amdhsa.kernels//.args//.offset") parameter().offset = number;
    if (path() == "/amdhsa.kernels//.args//.size") parameter().size = number;
    return true;
  }

  bool number_integer(int64_t /*number*/) override { return true; }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return true; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool binary(binary_t& /*bytes*/) override { return true; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  std::string path() const { return '/' + join(keys_, "/"); }
  build::KernelInfo::Parameter& parameter() { return code_.kernels.back().parameters.back(); }

  CodeObject& code_;
  std::vector<std::string> keys_;
  bool hidden_ = false;
};

void add_variable(CodeObject& code, const Elf& file, const Elf::Symbol& symbol) {
  const auto& [name, entry, offset] = symbol;
  // Kernel descriptors (.kd) and the compiler's own symbols are not the user's variables.
  if (ELF64_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
      entry.st_shndx >= SHN_LORESERVE || name.ends_with(".kd") || name.starts_with("__hip_") ||
      name.starts_with("__oclc_")) {
    return;
  }
  const bool constant = !(file.section(entry.st_shndx).sh_flags & SHF_WRITE);
  code.variables.push_back(build::variable_of_slot(name).value_or(
      build::VariableInfo{std::string(name), entry.st_size, constant}));
}

}  // namespace

CodeObject read_code_object(std::string_view bytes, const std::string& name) {
  const Bytes whole(bytes, name);
  if (!bytes.starts_with(ELFMAG)) whole.refuse("is neither an AMD code object nor an offload bundle");
  if (whole.at<Elf64_Ehdr>(0).e_machine != EM_AMDGPU)
    whole.refuse("is not an AMD code object, but an ELF file for ", Elf::machine_of(whole));
  const Elf file(whole);
  if (file.header().e_type != ET_DYN) whole.refuse("is not linked yet; link it with ld.lld -shared");
  CodeObject code;
  MetadataReader reader(code);
  const auto note = file.note("AMDGPU", metadata_note);
  if (!note ||
      !nlohmann::json::sax_parse(note->view(), &reader, nlohmann::json::input_format_t::msgpack, false) ||
      code.target.empty()) {
    whole.refuse("has no readable metadata; code objects of version 4 and later have it");
  }
  for (const Elf::Symbol& symbol : file.symbols(SHT_DYNSYM)) add_variable(code, file, symbol);
  std::ranges::sort(code.kernels, {}, &build::KernelInfo::symbol);
  std::ranges::sort(code.variables, {}, &build::VariableInfo::symbol);
  return code;
}

std::string source_name(std::string_view parameter) {
  return parameter.starts_with('-') ? "" : std::string(parameter.substr(0, parameter.find('.')));
}

}  // namespace cp::amd
