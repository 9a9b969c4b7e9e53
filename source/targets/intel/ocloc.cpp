#include "targets/intel/ocloc.hpp"

#include <algorithm>
#include <filesystem>

#include "support/elf.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/tool.hpp"
#include "targets/intel/target.hpp"

namespace cp::intel {
namespace {

Tool ocloc() {
  return {"ocloc", on_path({"ocloc"}),
          "it is Intel's compiler: install intel-ocloc (in Debian 12, intel-opencl-icd)"};
}

// One of the libraries that ocloc loads.
Tool library(const std::string& name) {
  return {name, in_folders(library_folders(), {name + ".so.2", name + ".so.1"}), ""};
}

std::string without_progress(std::string_view line) {
  for (const char* start : {"Build succeeded", "Compilation from IR", "Auto-detected target", "Command was:"})
    if (line.starts_with(start)) return {};
  return std::string(line);
}

}  // namespace

bool has_ocloc() { return ocloc().found(); }

std::string ocloc_identity() {
  return ocloc().identity() + library("libigc").identity() + library("libiga64").identity();
}

// An old ocloc has no --version, so this gives that of the compiler which it loads.
std::string describe_ocloc() {
  return has_ocloc() ? library("libigc").describe_library("ocloc with IGC", {{1, 0}, {2, 40}})
                     : ocloc().describe("ocloc", {}, {});
}

std::string compile_with_ocloc(const std::string& module, const std::string& target,
                               const std::vector<std::string>& options, std::string& log) {
  const TemporaryFolder folder;
  write_file(folder / "module.spv", module);
  // Variables get addresses that the host can ask for, and an operand may be larger than 4 GiB.
  const std::string all =
      "-cl-take-global-address -cl-intel-greater-than-4GB-buffer-required " + join(options, " ");
  return ocloc().run({.arguments = {"compile", "-spirv_input", "-file", folder / "module.spv", "-device",
                                    device_option(target), "--format", "zebin", "-options", all, "-out_dir",
                                    folder.path(), "-output", "binary", "-output_no_suffix"},
                      .outputs = {folder / "binary", folder / "binary.bin"},
                      .subject = "the code does not compile for " + target,
                      .tidy = without_progress},
                     log);
}

std::map<std::string, std::string> disassemble_with_ocloc(std::string binary, const std::string& target) {
  constexpr std::string_view prefix = ".text.";
  constexpr size_t longest_name = 200;
  // ocloc names each file after its section, so a name that is no file's gives way to a number.
  std::map<std::string, std::string> files;
  const std::string original = binary;
  const Elf elf({original, "the binary"});
  for (const Elf::Section& section : elf.sections()) {
    if (!section.name.starts_with(prefix)) continue;
    const std::string symbol(section.name.substr(prefix.size()));
    std::string name = symbol.size() > longest_name ? cat(files.size()) : symbol;
    std::ranges::replace(name, '/', '@');
    binary.replace(section.name.data() - original.data() + prefix.size(), name.size() + 1, name + '\0');
    files[symbol] = cat(prefix, name, ".asm");
  }
  if (files.empty() && !elf.contents(".ze_info"))
    fail(CP_RESULT_ERROR_UNSUPPORTED, "only a binary in the zebin format can be disassembled");
  if (files.empty()) return files;

  const TemporaryFolder folder;
  write_file(folder / "binary", binary);
  // Some releases ask for the disassembler by a name that only its development package has.
  std::vector<std::string> libraries = search_path("LD_LIBRARY_PATH");
  if (const Tool disassembler = library("libiga64"); disassembler.found()) {
    std::filesystem::create_symlink(disassembler.path(), folder / "libiga64.so");
    libraries.push_back(folder.path());
  }
  std::string log;
  ocloc().run({.arguments = {"disasm", "-file", folder / "binary", "-device", device_option(target), "-dump",
                             folder.path() + '/'},
               .outputs = {folder / files.begin()->second},
               .subject = "the binary cannot be disassembled for " + target,
               .failure = CP_RESULT_ERROR_UNAVAILABLE,
               .variables = {"LD_LIBRARY_PATH=" + join(libraries, ":")}},
              log);
  for (auto& [symbol, text] : files) text = read_file(folder / text);
  return files;
}

}  // namespace cp::intel
