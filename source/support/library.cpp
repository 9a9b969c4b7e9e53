#include "support/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/tool.hpp"

namespace cp {
namespace {

std::atomic<bool> exiting = false;

link_map* own_object() {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return object;
}

// Where the dynamic linker looks for a SONAME, in order: run paths, LD_LIBRARY_PATH and the system's folders.
std::vector<std::string> linker_folders() {
  link_map* object = own_object();
  Dl_serinfo sizes{};
  if (!object || dlinfo(object, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> room(sizes.dls_size / sizeof sizes + 1, sizes);
  if (dlinfo(object, RTLD_DI_SERINFO, room.data()) != 0) return {};
  const Dl_serpath* paths = room[0].dls_serpath;
  std::vector<std::string> folders(sizes.dls_cnt);
  for (size_t i = 0; i < folders.size(); ++i) folders[i] = paths[i].dls_name;
  return folders;
}

// The linker also looks in folders that are named after the processor's features.
bool holds(const std::string& folder, const std::string& name, int depth = 4) {
  if (is_file(cat(folder, '/', name))) return true;
  const auto leads_to_it = [&](const char* part) {
    std::error_code ignored;
    const std::string inner = cat(folder, '/', part);
    return std::filesystem::is_directory(inner, ignored) && holds(inner, name, depth - 1);
  };
  return depth > 0 &&
         std::ranges::any_of(std::array{"glibc-hwcaps", "x86-64-v2", "x86-64-v3", "x86-64-v4", "tls",
                                        "haswell", "xeon_phi", "avx512_1", "x86_64", "aarch64", "atomics"},
                             leads_to_it);
}

// What to ask dlopen for. An empty or relative entry of LD_LIBRARY_PATH, or of the application's run path, is
// passed over where the linker would find the library through it.
std::string outside_current_folder(const std::string& name) {
  if (name.starts_with('/')) return name;
  if (name.find('/') != std::string::npos)
    fail(CP_RESULT_ERROR_UNAVAILABLE, "cannot load ", name,
         ": libraries are never loaded by a relative path");
  if (dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return name;  // The application's own copy is shared.
  std::string passed;
  for (const std::string& folder : linker_folders()) {
    if (!folder.starts_with('/')) {
      if (passed.empty() && holds(folder, name)) passed = folder;
    } else if (std::string path = cat(folder, '/', name); is_file(path)) {
      return passed.empty() ? name : path;
    }
  }
  if (passed.empty()) return name;
  fail(CP_RESULT_ERROR_UNAVAILABLE, "cannot load ", name,
       ": an empty or relative entry of LD_LIBRARY_PATH or of a run path leads to one in '", passed,
       "', and libraries are never loaded from the current folder; name its folder by an absolute path");
}

// The notes of the object that this code is in, as it was loaded. One is the build ID, a hash of the file.
std::string own_notes() {
  dl_phdr_info own{.dlpi_addr = own_object()->l_addr};
  const auto take_if_own = [](dl_phdr_info* object, size_t /*size*/, void* data) {
    auto& wanted = *static_cast<dl_phdr_info*>(data);
    if (object->dlpi_addr != wanted.dlpi_addr) return 0;
    wanted.dlpi_phdr = object->dlpi_phdr;
    wanted.dlpi_phnum = object->dlpi_phnum;
    return 1;
  };
  dl_iterate_phdr(take_if_own, &own);
  std::string notes;
  for (const ElfW(Phdr) & segment : std::span(own.dlpi_phdr, own.dlpi_phnum)) {
    if (segment.p_type == PT_NOTE)
      notes.append(reinterpret_cast<const char*>(own.dlpi_addr + segment.p_vaddr), segment.p_memsz);
  }
  return notes;
}

}  // namespace

Library::Library(const std::string& name)
    : name_(name), handle_(dlopen(outside_current_folder(name).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!handle_) fail(CP_RESULT_ERROR_UNAVAILABLE, "cannot load ", name, ": ", dlerror());
}

void* Library::find(const char* symbol) const noexcept { return dlsym(handle_, symbol); }

void* Library::require(const char* symbol) const {
  void* address = find(symbol);
  if (!address) fail(CP_RESULT_ERROR_UNAVAILABLE, name_, " has no ", symbol, "; it may be too old");
  return address;
}

CompilerUse::CompilerUse() {
  if (!exiting) return;
  fail(CP_RESULT_ERROR_UNAVAILABLE,
       "the process is exiting, and the vendor's compiler has shut down; build this before then");
}

// Any call may make statics, so each use adds a handler, which costs 32 bytes. Handlers run in reverse order,
// so this one runs before those statics are destroyed.
CompilerUse::~CompilerUse() {
  std::atexit([] { exiting = true; });
}

std::string own_folder() {
  link_map* object = own_object();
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
  return file_identity(info.dli_fname) + own_notes();
}

std::vector<std::string> dependency_folders(std::string_view name) {
  return in_folders(search_path("XDG_DATA_HOME") + in_folders(search_path("HOME"), {".local/share"}) +
                        Strings{"/usr/local/share"},
                    {cat("libcp/", name)});
}

std::vector<std::string> search_path(const char* variable) {
  const std::string value = environment(variable);
  std::vector<std::string> folders;
  for (const std::string_view folder : split(value, ':')) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace cp
