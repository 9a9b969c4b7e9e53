#include "targets/nvidia/assemble.hpp"

#include <nvJitLink.h>

#include <memory>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

// Before 12.3 nvJitLink has each function only under names that end in a version.
#define CP_LINKER(name) \
  reinterpret_cast<decltype(&(name))>(library.require(cat("__" #name "_", join(part.version, "_")).c_str()))

namespace cp::nvidia {

std::string assemble_whole(const Tool& ptxas, const build::Unit& ptx, Target target,
                           const std::vector<std::string>& ptxas_options, std::string& log) {
  const TemporaryFolder folder;
  const std::string input = folder / "unit.ptx";
  const std::string output = folder / "unit.cubin";
  write_file(input, ptx.code);
  const auto with_own_name = [&](std::string_view line) {
    const size_t at = line.find(input);
    return at == line.npos ? std::string(line)
                           : cat(line.substr(0, at), ptx.name, line.substr(at + input.size()));
  };
  return ptxas.run({.arguments = Strings{"-arch=" + target.name(), input, "-o", output} + ptxas_options,
                    .outputs = {output},
                    .subject = cat(ptx.name, " does not assemble for ", target.name()),
                    .variables = {"TMPDIR=" + folder.path()},
                    .tidy = with_own_name},
                   log);
}

std::string link_units(const Toolkit& toolkit, const std::vector<build::Unit>& units, Target target,
                       const std::vector<std::string>& ptxas_options, std::string& log) {
  const CompilerUse use;
  const Toolkit::Part& part = toolkit.parts().nvjitlink;
  const Library library(part.tool.path());
  std::vector<std::string> options = {"-arch=" + target.name()};
  if (part.version >= Version{12, 5}) options.emplace_back("-no-cache");
  for (const std::string& option : ptxas_options)
    options.push_back(option == "--device-debug" ? "-g" : "-Xptxas=" + option);

  nvJitLinkHandle linker = nullptr;
  const auto destroy = CP_LINKER(nvJitLinkDestroy);
  std::vector<const char*> pointers = c_strings(options);
  nvJitLinkResult result = CP_LINKER(nvJitLinkCreate)(&linker, pointers.size(), pointers.data());
  const std::unique_ptr<nvJitLinkHandle, decltype(destroy)> owner(linker ? &linker : nullptr, destroy);
  for (const build::Unit& unit : units) {
    if (result != NVJITLINK_SUCCESS) break;
    const bool is_ptx = unit.format == CP_FORMAT_PTX;
    result = CP_LINKER(nvJitLinkAddData)(linker, is_ptx ? NVJITLINK_INPUT_PTX : NVJITLINK_INPUT_CUBIN,
                                         unit.code.c_str(), unit.code.size() + (is_ptx ? 1 : 0),
                                         unit.name.c_str());
  }
  if (result == NVJITLINK_SUCCESS) result = CP_LINKER(nvJitLinkComplete)(linker);

  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    if (!linker || get_size(linker, &size) != NVJITLINK_SUCCESS) return std::string();
    std::string bytes(size, '\0');
    return size && get(linker, bytes.data()) == NVJITLINK_SUCCESS ? bytes : std::string();
  };
  const std::string errors = fetch(CP_LINKER(nvJitLinkGetErrorLogSize), CP_LINKER(nvJitLinkGetErrorLog));
  std::string said = fetch(CP_LINKER(nvJitLinkGetInfoLogSize), CP_LINKER(nvJitLinkGetInfoLog)) + errors;
  std::erase(said, '\0');
  log += said;
  const bool failed = result != NVJITLINK_SUCCESS;
  std::string cubin =
      failed ? "" : fetch(CP_LINKER(nvJitLinkGetLinkedCubinSize), CP_LINKER(nvJitLinkGetLinkedCubin));
  if (cubin.empty()) {
    fail(CP_RESULT_ERROR_BUILD_FAILED, "linking for ", target.name(), " failed (nvJitLinkResult ", result,
         "):\n", trim(said));
  }
  return cubin;
}

std::string disassemble(const Toolkit& toolkit, const std::string& cubin) {
  const TemporaryFolder folder;
  write_file(folder / "unit.cubin", cubin);
  std::string log;
  return toolkit.nvdisasm().run({.arguments = {"--print-code", folder / "unit.cubin"},
                                 .subject = "the cubin cannot be disassembled",
                                 .failure = CP_RESULT_ERROR_SYSTEM},
                                log);
}

}  // namespace cp::nvidia
