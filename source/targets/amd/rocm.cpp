#include "targets/amd/rocm.hpp"

#include "support/error.hpp"
#include "support/library.hpp"

namespace cp::amd {
namespace {

std::vector<std::string> library_folders() {
  std::vector<std::string> folders = search_path("ROCM_PATH");
  for (std::string& root : folders) root += "/lib";
  for (const std::string& folder : search_path("LD_LIBRARY_PATH")) folders.push_back(folder);
  folders.insert(folders.end(), {"/opt/rocm/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"});
  if (const std::string own = dependency_folder("rocm"); !own.empty()) folders.push_back(own + "/lib");
  return folders;
}

// An earlier folder wins over a newer version, so that the parts come from one ROCm.
Rocm find_rocm() {
  Rocm found;
  for (const std::string& folder : library_folders()) {
    const std::string runtime = find_file({"libamdhip64.so.7", "libamdhip64.so.6"}, {folder});
    if (found.runtime.empty()) found.runtime = runtime;
    if (found.hiprtc.empty()) found.hiprtc = find_file({"libhiprtc.so.7", "libhiprtc.so.6"}, {folder});
    // ROCm 5 has a comgr 2 as well.
    if (found.comgr.empty() && !(found.runtime + found.hiprtc).empty())
      found.comgr = find_file({"libamd_comgr.so.3", "libamd_comgr.so.2"}, {folder});
  }
  return found;
}

}  // namespace

const Rocm& rocm() {
  static const Rocm& found = *new Rocm(find_rocm());  // Never destroyed: a static destructor may build.
  return found;
}

std::string require_part(const std::string& path, const char* name) {
  if (!path.empty()) return path;
  fail(CP_RESULT_ERROR_UNAVAILABLE, name, " of ROCm 6 or 7 is in none of ", join(library_folders()),
       "; install ROCm, set ROCM_PATH, or run scripts/setup --tests");
}

}  // namespace cp::amd
