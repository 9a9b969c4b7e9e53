#include "targets/amd/helper/comgr.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include "support/elf.hpp"
#include "support/library.hpp"
#include "targets/amd/helper/commands.hpp"

namespace cp::compile {
namespace {

using namespace rocm;

void check(int status, const char* doing) {
  if (status != 0) fail(CP_RESULT_ERROR_BUILD_FAILED, "comgr failed at ", doing, " (status ", status, ')');
}

Strings with(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// One function's code, and what comgr's callbacks say of it.
struct Reading {
  std::string_view code;
  uint64_t start;
  std::string said;

  static uint64_t read(uint64_t from, char* to, uint64_t size, void* self) {
    const auto& [code, start, said] = *static_cast<Reading*>(self);
    return from - start < code.size() ? code.copy(to, size, from - start) : 0;
  }
  static void print(const char* text, void* self) { static_cast<Reading*>(self)->said = trim(text); }
  static void annotate(uint64_t /*address*/, void* /*self*/) {}
};

// The line number in "function at file:line:column".
std::string_view line_in(std::string_view place) {
  const std::vector<std::string_view> parts = split(place, ':');
  return parts.size() < 3 ? "" : parts[parts.size() - 2];
}

std::string to_relocatable(const Comgr& comgr, const Request& request) {
  return comgr.act(
      comgr.actions().to_relocatable, bitcode_data, request.inputs, relocatable_data,
      with({"-O3", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes"}, request.options));
}

std::string to_executable(const Comgr& comgr, const std::string& relocatable, const Strings& options) {
  return comgr.act(comgr.actions().to_executable, relocatable_data, {relocatable}, executable_data, options);
}

}  // namespace

Comgr::Comgr(const Request& request) : isa_("amdgcn-amd-amdhsa--" + request.target) {
  const Library library(request.libraries[0]);
  CP_COMGR_FUNCTIONS(CP_ROCM_BIND)
  library.bind(api_.version, "amd_comgr_get_version");
  size_t major = 0;
  size_t minor = 0;
  api_.version(&major, &minor);
  actions_ = actions_of(major);
  check(api_.create_settings(&settings_), "starting");
  check(api_.set_logging(settings_, true), "starting");
  if (api_.set_isa(settings_, isa_.c_str()) != 0) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the installed compiler, comgr ", major, '.', minor, " (",
         request.libraries[0], "), does not know ", request.target, "; a later ROCm may");
  }
}

void Comgr::read_source_as_ir() const {
  check(api_.set_language(settings_, actions_.ir_language), "starting");
}

Handle Comgr::data(DataKind kind, const std::string& bytes, const std::string& name) const {
  Handle made{};
  check(api_.create_data(kind, &made), "taking an input");
  check(api_.set_data(made, bytes.size(), bytes.data()), "taking an input");
  check(api_.name_data(made, name.c_str()), "taking an input");
  return made;
}

std::string Comgr::first_in(Handle set, DataKind kind) const {
  size_t size = 0;
  check(api_.count_in_set(set, kind, &size), "giving an output");
  if (size == 0) return {};
  Handle first{};
  check(api_.get_from_set(set, kind, 0, &first), "giving an output");
  check(api_.get_data(first, &size, nullptr), "giving an output");
  std::string bytes(size, '\0');
  check(api_.get_data(first, &size, bytes.data()), "giving an output");
  return bytes;
}

std::string Comgr::act(int action, DataKind from, const Strings& inputs, DataKind to,
                       const Strings& options) const {
  Handle input{};
  Handle output{};
  check(api_.create_set(&input), "taking an input");
  check(api_.create_set(&output), "taking an input");
  for (size_t i = 0; i < inputs.size(); ++i) {
    check(api_.add_to_set(input, data(from, inputs[i], cat("unit", i, from == bitcode_data ? ".bc" : ".o"))),
          "taking an input");
  }
  std::vector<const char*> pointers = c_strings(options);
  check(api_.set_options(settings_, pointers.data(), pointers.size()), "taking options");
  const int status = api_.act(action, settings_, input, output);
  std::fputs(first_in(output, log_data).c_str(), stderr);
  std::string result = status == 0 ? first_in(output, to) : "";
  if (result.empty()) fail(CP_RESULT_ERROR_BUILD_FAILED, "AMD's compiler failed");
  return result;
}

std::string Comgr::disassemble(const std::string& code_object, bool with_lines) const {
  const Elf file(Bytes(code_object, "the code object"));
  std::map<uint64_t, Elf::Symbol> functions;
  for (const uint32_t table : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const Elf::Symbol& symbol : file.symbols(table)) {
      if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_size != 0)
        functions.emplace(symbol.entry.st_value, symbol);
    }
  }
  Handle disassembler{};
  Handle symbolizer{};
  check(
      api_.create_disassembler(isa_.c_str(), Reading::read, Reading::print, Reading::annotate, &disassembler),
      "disassembling");
  if (with_lines)
    check(api_.create_symbolizer(data(executable_data, code_object, "code"), Reading::print, &symbolizer),
          "reading lines");

  std::string text;
  for (const auto& [start, symbol] : functions) {
    const Elf64_Shdr& section = file.section(symbol.entry.st_shndx);
    Reading reading{file.contents(section).part(start - section.sh_addr, symbol.entry.st_size).view(), start};
    text += cat('\n', symbol.name, ":\n");
    for (uint64_t at = start, size = 0; at - start < reading.code.size(); at += std::max<uint64_t>(size, 4)) {
      size = 0;
      if (api_.disassemble(disassembler, at, &reading, &size) != 0) reading.said = "<unknown>";
      const std::string mnemonic = reading.said.substr(0, reading.said.find(' '));
      reading.said.resize(std::max<size_t>(reading.said.size(), 60), ' ');
      text += cat('\t', reading.said, " // ", hex(at));
      if (with_lines &&
          (mnemonic.find("_load") != mnemonic.npos || mnemonic.find("_store") != mnemonic.npos)) {
        check(api_.symbolize(symbolizer, at, true, &reading), "reading lines");
        text += cat(" line ", line_in(reading.said));
      }
      text += '\n';
    }
  }
  return text;
}

Strings amd_add_libraries(const Request& request) {
  const Comgr comgr(request);
  comgr.read_source_as_ir();
  // Left alone, comgr links only as the last of the optimiser's passes, and may choose libraries that expect
  // the hidden arguments of a version 4 code object. Versions 5 and 6 have the same ones.
  const Strings options =
      with({"-O3", "-mcode-object-version=5", "-fno-discard-value-names", "-Qunused-arguments", "-Xclang",
            "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang", "-mno-link-builtin-bitcode-postopt"},
           request.options);
  return {comgr.act(comgr.actions().add_libraries, bitcode_data, request.inputs, bitcode_data, options)};
}

Strings amd_optimise(const Request& request) {
  const Comgr comgr(request);
  Strings whole = request.inputs;
  if (whole.size() > 1)
    whole = {comgr.act(comgr.actions().link_bitcode, bitcode_data, whole, bitcode_data, {})};
  return {comgr.act(comgr.actions().to_assembly, bitcode_data, whole, source_data,
                    with({"-O3", "-fno-discard-value-names", "-Xclang", "-emit-llvm", "-mllvm",
                          "-amdgpu-internalize-symbols"},
                         request.options))};
}

Strings amd_generate(const Request& request) {
  const Comgr comgr(request);
  return {to_executable(comgr, to_relocatable(comgr, request), {})};
}

Strings amd_generate_traced(const Request& request) {
  const Comgr comgr(request);
  const std::string relocatable = to_relocatable(comgr, request);
  return {to_executable(comgr, relocatable, {"-Wl,--strip-debug"}),
          comgr.disassemble(to_executable(comgr, relocatable, {}), true)};
}

Strings amd_disassemble(const Request& request) {
  return {Comgr(request).disassemble(request.inputs.at(0), false)};
}

}  // namespace cp::compile
