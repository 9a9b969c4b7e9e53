#include "targets/nvidia/toolkit.hpp"

#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp::nvidia {
namespace {

Strings toolkit_roots() {
  Strings roots = search_path("CUDA_HOME") + search_path("CUDA_PATH");
  if (const Tool nvcc("nvcc", in_folders(search_path("PATH"), {"nvcc"}), ""); nvcc.found())
    roots.push_back(std::filesystem::canonical(nvcc.path()).parent_path().parent_path());
  // The Python package names NVIDIA's wheels in the last variable.
  return roots + Strings{"/usr/local/cuda"} + dependency_folders("cuda") + dependency_folders("cuda-tools") +
         search_path("CP_CUDA_FALLBACK_PATH");
}

Toolkit find_toolkit() {
  const Strings roots = toolkit_roots();
  const std::string advice = "it is part of CUDA 12 or later: run scripts/setup, or set CUDA_HOME";
  const auto library = [&](const std::string& stem) {
    Strings names;
    for (int major = 19; major >= 12; --major) names.push_back(cat(stem, ".so.", major));
    return Tool(stem, in_folders(in_folders(roots, {"lib64", "lib"}) + library_folders(), names), advice);
  };
  const auto program = [&](const std::string& name) {
    return Tool(name, in_folders(roots, {"bin/" + name}) + on_path({name}), advice);
  };
  Toolkit found{library("libnvrtc"), library("libnvJitLink"), program("ptxas"), program("nvdisasm")};
  if (!found.nvrtc.found()) return found;
  const std::string include = parent_folder(parent_folder(found.nvrtc.path())) + "/include";
  if (is_file(include + "/cuda_fp16.h")) found.include = include;
  return found;
}

}  // namespace

const Toolkit& toolkit() {
  static const Toolkit& found = *new Toolkit(find_toolkit());  // Never destroyed: code may build at exit.
  return found;
}

}  // namespace cp::nvidia
