#include "build/surroundings.hpp"

#include <unistd.h>

#include <algorithm>

#include "support/compiler_options.hpp"
#include "support/files.hpp"
#include "support/includes.hpp"

namespace cp::build {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces, [&](std::string_view piece) { return text.find(piece) != text.npos; });
}

// Whether clang, ROCm's compilers, Intel's or PoCL may read the environment variable.
bool is_for_a_compiler(std::string_view name) {
  for (const std::string_view family : {"CCC_", "HIPRTC_", "AMD_COMGR_", "AMD_OCL_", "IGC_", "POCL_"})
    if (name.starts_with(family)) return true;
  return is_one_of(name, {"COMPILER_PATH", "LLVM_PATH", "ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH",
                          "DEVICE_LIB_PATH"});
}

// A compiler's variable is part of the key. One that carries options, or swaps code for a file's, may name
// files, which the key would not follow.
void add_environment(Surroundings& found) {
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('='));
    if (!is_for_a_compiler(name) || setting.size() <= name.size() + 1) continue;
    found.parts.emplace_back(setting);
    if (has_any(lower_case(name), {"options", "flags", "override", "subst"}))
      found.doubt = cat("the environment variable ", name);
  }
  std::ranges::sort(found.parts);
}

// The C++ library's headers are not followed, so each installed version stands in the key as a compiler does.
void add_cxx_libraries(Surroundings& found) {
  const std::string folder = "/usr/include/c++";
  for (const std::string& version : list_folder(folder)) {
    if (const std::string header = cat(folder, '/', version, "/cstddef"); is_file(header))
      found.parts.push_back(file_identity(header));
  }
}

// An assembler that an option names stands in the key as a toolkit's does.
void add_options(Surroundings& found, Strings options) {
  constexpr std::string_view assembler = "--ptxas=";
  std::erase_if(options, [&](const std::string& option) {
    if (!option.starts_with(assembler) || !is_file(option.substr(assembler.size()))) return false;
    found.parts.push_back(file_identity(option.substr(assembler.size())));
    return true;
  });
  if (found.doubt.empty()) found.doubt = inputs_of(options).doubt;
}

}  // namespace

Surroundings surroundings_of(const Job& job, const Strings& system_includes) {
  Surroundings found;
  add_environment(found);
  add_options(found, job.options);
  if (std::ranges::count(job.units, CP_FORMAT_SOURCE, &Unit::format)) add_cxx_libraries(found);
  for (const Unit& unit : job.units) {
    add_options(found, unit.options);
    if (!found.doubt.empty()) break;
    if (unit.format == CP_FORMAT_LLVM_IR && has_any(unit.code, {".incbin", ".include "}))
      found.doubt = cat("assembly that reads a file in ", unit.name);
    if (unit.format != CP_FORMAT_SOURCE && unit.format != CP_FORMAT_OPENCL_C) continue;
    Includes includes = find_includes(unit.name, unit.code, unit.options, system_includes);
    found.doubt = std::move(includes.doubt);
    found.parts.push_back(join(includes.order, "\n"));
    for (auto& [path, contents] : includes.files) {
      found.parts.push_back(path);
      found.parts.push_back(std::move(contents));
    }
  }
  return found;
}

}  // namespace cp::build
