#include "targets/nvidia/toolkit.hpp"

#include <filesystem>
#include <vector>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp::nvidia {
namespace {

using Folders = std::vector<std::string>;

void extend(Folders& folders, const Folders& more) {
  folders.insert(folders.end(), more.begin(), more.end());
}

Folders toolkit_roots() {
  Folders roots = search_path("CUDA_HOME");
  extend(roots, search_path("CUDA_PATH"));
  if (const std::string nvcc = find_file({"nvcc"}, search_path("PATH")); !nvcc.empty()) {
    std::error_code ignored;
    roots.push_back(std::filesystem::canonical(nvcc, ignored).parent_path().parent_path().string());
  }
  extend(roots, {"/usr/local/cuda", dependency_folder("cuda"), dependency_folder("cuda-tools")});
  extend(roots, search_path("CP_CUDA_FALLBACK_PATH"));  // The Python package names NVIDIA's wheels here.
  std::erase(roots, "");
  return roots;
}

// An earlier folder wins over a newer version, so that the parts come from one toolkit.
std::string find_library(const std::string& stem, const Folders& folders) {
  for (const std::string& folder : folders) {
    for (int major = 19; major >= 12; --major) {
      if (std::string path = cat(folder, '/', stem, ".so.", major); is_file(path)) return path;
    }
  }
  return {};
}

Toolkit find_toolkit() {
  Folders libraries;
  Folders programs;
  for (const std::string& root : toolkit_roots()) {
    extend(libraries, {root + "/lib64", root + "/lib"});
    programs.push_back(root + "/bin");
  }
  extend(libraries, search_path("LD_LIBRARY_PATH"));
  extend(libraries, {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"});
  extend(programs, search_path("PATH"));

  Toolkit found{find_library("libnvrtc", libraries),
                find_library("libnvJitLink", libraries),
                find_file({"ptxas"}, programs),
                find_file({"nvdisasm"}, programs),
                {}};
  const std::string include = parent_folder(parent_folder(found.nvrtc)) + "/include";
  if (!found.nvrtc.empty() && is_file(include + "/cuda_fp16.h")) found.include = include;
  return found;
}

}  // namespace

const Toolkit& toolkit() {
  static const Toolkit& found =
      *new Toolkit(find_toolkit());  // Never destroyed: a static destructor may build.
  return found;
}

std::string require_part(const std::string& path, const char* name) {
  if (!path.empty()) return path;
  fail(CP_RESULT_ERROR_UNAVAILABLE, name, " of CUDA 12 or later was not found under ", join(toolkit_roots()),
       " or on the system's paths; run scripts/setup, or set CUDA_HOME");
}

}  // namespace cp::nvidia
