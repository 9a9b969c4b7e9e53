#include "targets/spirv/llvm_tools.hpp"

#include <filesystem>

#include "support/clang.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp::spirv {

Tool find_tool(const std::string& name) {
  Tool clang = find_clang();
  if (!clang.found()) return clang;
  const std::string real = std::filesystem::canonical(clang.path());
  Strings paths{cat(parent_folder(real), '/', name)};
  if (const size_t end = real.find_last_of("0123456789") + 1; end >= 2) {
    const std::string numbered = cat(name, '-', real.substr(end - 2, 2));
    paths = paths + on_path({numbered}) + in_folders(dependency_folders("spirv"), {"bin/" + numbered});
  }
  return {name, paths,
          cat("making SPIR-V needs the one of the same version as ", clang.path(), ": run scripts/setup")};
}

std::string run_tool(const std::string& name, Strings arguments, const Strings& inputs,
                     const std::string& subject, std::string& log, cp_result_t failure) {
  const TemporaryFolder folder;
  for (size_t i = 0; i < inputs.size(); ++i)
    write_file(arguments.emplace_back(folder / cat("part", i)), inputs[i]);
  const auto tidy = [crashed = false](std::string_view line) mutable {
    crashed |= line.starts_with("PLEASE submit");  // A stack trace follows.
    // LLVM has no code generator for spir64, and none is needed.
    return std::string(crashed || line.find("failed to create target machine") != line.npos ? "" : line);
  };
  return find_tool(name).run({arguments + Strings{"-o", folder / "output"},
                              {folder / "output"},
                              subject,
                              failure,
                              {"LLVM_DISABLE_CRASH_REPORT=1", "LLVM_DISABLE_SYMBOLIZATION=1"},
                              tidy},
                             log);
}

}  // namespace cp::spirv
