#include "support/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"

namespace cp {

Library::Library(const std::string& name)
    : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!handle_) fail(CP_RESULT_ERROR_UNAVAILABLE, "cannot load ", name, ": ", dlerror());
}

void* Library::find(const char* symbol) const noexcept { return dlsym(handle_, symbol); }

void* Library::require(const char* symbol) const {
  void* address = find(symbol);
  if (!address) fail(CP_RESULT_ERROR_UNAVAILABLE, name_, " has no ", symbol, "; it may be too old");
  return address;
}

std::string own_folder() {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The dynamic linker made the origin absolute at load, so it holds after the process changes its folder.
  std::string origin(PATH_MAX, '\0');
  if (object && object->l_name[0] != '\0' && dlinfo(object, RTLD_DI_ORIGIN, origin.data()) == 0) {
    return std::filesystem::weakly_canonical(origin.c_str()).string();
  }
  return parent_folder(std::filesystem::read_symlink("/proc/self/exe").string());
}

std::string own_identity() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&own_identity), &info);
  return file_identity(info.dli_fname);
}

std::string dependency_folder(std::string_view name) {
  std::vector<std::string> roots = search_path("XDG_DATA_HOME");
  for (const std::string& home : search_path("HOME")) roots.push_back(home + "/.local/share");
  roots.emplace_back("/usr/local/share");
  for (const std::string& root : roots) {
    std::string folder = cat(root, "/libcp/", name);
    std::error_code ignored;
    if (std::filesystem::is_directory(folder, ignored)) return folder;
  }
  return {};
}

std::vector<std::string> search_path(const char* variable) {
  const std::string value = environment(variable);
  std::vector<std::string> folders;
  for (const std::string_view folder : split(value, ':')) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

std::string find_file(const std::vector<std::string>& names, const std::vector<std::string>& folders) {
  for (const std::string& name : names) {
    for (const std::string& folder : folders) {
      if (std::string path = cat(folder, '/', name); !folder.empty() && is_file(path)) return path;
    }
  }
  return {};
}

}  // namespace cp
