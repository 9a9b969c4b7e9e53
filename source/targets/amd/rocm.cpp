#include "targets/amd/rocm.hpp"

#include <algorithm>

#include "support/library.hpp"

namespace cp::amd {
namespace {

Tool library(const std::string& stem, int newest, const Strings& folders) {
  return {stem, in_folders(folders, {cat(stem, ".so.", newest), cat(stem, ".so.", newest - 1)}),
          "it is part of ROCm 6 or 7: install ROCm, set ROCM_PATH, or run scripts/setup --tests"};
}

Rocm find_rocm() {
  const Strings folders = in_folders(search_path("ROCM_PATH"), {"lib"}) + library_folders({"/opt/rocm/lib"}) +
                          in_folders(dependency_folders("rocm"), {"lib"});
  // ROCm 5 has a comgr 2 as well, so the search for comgr starts at the first folder of a later ROCm.
  const auto first = std::ranges::find_if(folders, [](const std::string& folder) {
    return library("libamdhip64", 7, {folder}).found() || library("libhiprtc", 7, {folder}).found();
  });
  return {library("libamdhip64", 7, folders), library("libhiprtc", 7, folders),
          library("libamd_comgr", 3, {first, folders.end()})};
}

}  // namespace

const Rocm& rocm() {
  static const Rocm& found = *new Rocm(find_rocm());  // Never destroyed: code may build at exit.
  return found;
}

}  // namespace cp::amd
