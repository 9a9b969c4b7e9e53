#include "frontends/cpcc/installation.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"

// Install.cmake defines it where the layout is another.
#ifndef CP_BIN_TO_INCLUDE
#define CP_BIN_TO_INCLUDE "../include"
#endif

namespace cp::cpcc {
namespace {

namespace fs = std::filesystem;

std::string find_include_folder() {
  const fs::path own = fs::canonical("/proc/self/exe").parent_path();
  for (const fs::path& folder : {own / "../include", own / CP_BIN_TO_INCLUDE}) {
    if (is_file(folder / "cp/cuda/cuda_runtime.h")) return fs::canonical(folder);
  }
  fail(CP_RESULT_ERROR_UNAVAILABLE, "libcp's headers are not in ",
       (own / CP_BIN_TO_INCLUDE).lexically_normal().string(), ", where cpcc expects them");
}

bool has_vendor_headers(const std::string& folder) {
  return is_file(folder + "/crt/host_defines.h") || is_file(folder + "/hip/amd_detail/host_defines.h");
}

}  // namespace

const std::string& include_folder() {
  static const std::string folder = find_include_folder();
  return folder;
}

std::string cuda_include_folder() { return include_folder() + "/cp/cuda"; }

std::string library_folder() {
  Dl_info loader{};
  if (!dladdr(dlsym(RTLD_NEXT, "cpGetVersion"), &loader))
    fail(CP_RESULT_ERROR_UNAVAILABLE, "cannot tell which folder libcp_loader is in");
  return fs::canonical(loader.dli_fname).parent_path();
}

Strings with_vendor_headers_last(Strings options) {
  for (std::string& option : options) {
    for (const std::string_view name : {"-I", "-isystem", "-iquote"}) {
      if (option.starts_with(name) && has_vendor_headers(option.substr(name.size())))
        option.replace(0, name.size(), "-idirafter");
    }
  }
  return options;
}

bool is_shared_library(const std::string& path) {
  const std::string name = fs::path(path).filename();
  const size_t suffix = name.rfind(".so.");
  const bool has_version = suffix != name.npos && parse_number(name.substr(suffix + 4, 1));
  return has_version || name.ends_with(".so");
}

bool is_vendor_runtime(std::string_view name_or_path) {
  std::string name = fs::path(name_or_path).filename();
  if (name.starts_with("lib") && (name.ends_with(".a") || is_shared_library(name)))
    name = name.substr(3, name.find('.') - 3);
  return is_one_of(name, {"cudart", "cudart_static", "cudadevrt", "cuda", "amdhip64"});
}

}  // namespace cp::cpcc
