#include "targets/nvidia/toolkit.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/elf.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp::nvidia {
namespace {

using Part = Toolkit::Part;

constexpr const char* advice = "it is part of CUDA 12 or later: run scripts/setup, or set CUDA_HOME";

Strings toolkit_roots() {
  Strings roots = search_path("CUDA_HOME") + search_path("CUDA_PATH");
  if (const Tool nvcc("nvcc", in_folders(search_path("PATH"), {"nvcc"}), ""); nvcc.found())
    roots.push_back(std::filesystem::canonical(nvcc.path()).parent_path().parent_path());
  // The Python package names NVIDIA's wheels in the last variable.
  return roots + Strings{"/usr/local/cuda"} + dependency_folders("cuda") + dependency_folders("cuda-tools") +
         search_path("CP_CUDA_FALLBACK_PATH");
}

// Those that exist, each under its first name.
Strings distinct_folders(const Strings& folders) {
  Strings distinct;
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& folder : folders) {
    struct stat status{};
    if (stat(folder.c_str(), &status) == 0 && seen.emplace(status.st_dev, status.st_ino).second)
      distinct.push_back(folder);
  }
  return distinct;
}

Tool find_library(const Strings& folders, const std::string& stem) {
  Strings names;
  for (int major = 19; major >= 12; --major) names.push_back(cat(stem, ".so.", major));
  const Tool library(stem, in_folders(distinct_folders(folders), names), advice);
  // The error also lists the folders that do not exist.
  return library.found() ? library : Tool(stem, in_folders(folders, {names[0]}), advice);
}

Tool find_program(const Strings& roots, const std::string& name) {
  return {name, in_folders(roots, {"bin/" + name}) + on_path({name}), advice};
}

std::string include_folder_of(const Tool& nvrtc) {
  const std::string include = parent_folder(parent_folder(nvrtc.path())) + "/include";
  return is_file(include + "/cuda_fp16.h") ? include : "";
}

// In a wheel only the library of built-ins, which lies beside NVRTC, has the minor version in its name.
Version nvrtc_version(const Tool& nvrtc) {
  const std::string stem = "libnvrtc-builtins.so" + std::filesystem::path(nvrtc.path()).extension().string();
  Version version;
  for (const std::string& name : list_folder(parent_folder(nvrtc.path()))) {
    if (name.starts_with(stem)) version = std::max(version, first_version(name));
  }
  return version;
}

// It exports each function once for every minor version so far, as __nvJitLinkCreate_12_4. The file is read
// and not loaded, because a loaded one would also serve NVIDIA's other libraries, which may need a newer one.
Version nvjitlink_version(const Tool& nvjitlink) {
  const MappedFile file(nvjitlink.path());
  Version version;
  for (const Elf::Symbol& symbol : Elf(Bytes(file.contents(), nvjitlink.path())).symbols(SHT_DYNSYM)) {
    if (symbol.name.starts_with("__nvJitLinkCreate_"))
      version = std::max(version, first_version(join(split(symbol.name, '_'), ".")));
  }
  return version;
}

Version ptxas_version(const Tool& ptxas) { return ptxas.version(); }

// A file whose version cannot be read is no part of a toolkit, so it is passed over.
std::vector<Part> with_versions(const std::vector<Tool>& tools, Version (*version_of)(const Tool&),
                                Strings& found) {
  std::vector<Part> parts;
  for (const Tool& tool : tools) {
    try {
      Version version = version_of(tool);
      found.push_back(cat(tool.path(), " is ", version.empty() ? "of unknown version" : join(version, ".")));
      if (version.empty()) continue;
      version.resize(2);
      parts.push_back({tool, std::move(version)});
    } catch (const Error& error) {
      if (error.code() != CP_RESULT_ERROR_INVALID_IMAGE) throw;
      found.emplace_back(error.what());
    }
  }
  return parts;
}

const Part* first_from(const std::vector<Part>& parts, const Version& oldest) {
  const auto part = std::ranges::find_if(parts, [&](const Part& each) { return each.version >= oldest; });
  return part == parts.end() ? nullptr : &*part;
}

}  // namespace

Toolkit::Toolkit(Version driver)
    : driver_(std::move(driver)),
      roots_(toolkit_roots()),
      nvdisasm_(find_program(roots_, "nvdisasm")),
      libdevice_("libdevice", in_folders(roots_, {"nvvm/libdevice/libdevice.10.bc"}), advice) {}

const Toolkit::Installed& Toolkit::installed() const {
  searched_.run([&] {
    const Strings folders = in_folders(roots_, {"lib64", "lib"}) + library_folders();
    installed_ = {Copies(find_library(folders, "libnvrtc")), Copies(find_library(folders, "libnvJitLink")),
                  Copies(find_program(roots_, "ptxas"))};
  });
  return installed_.value();
}

std::string Toolkit::identity() const {
  const auto& [nvrtc, nvjitlink, ptxas] = installed();
  std::string text = driver_.empty() ? "" : cat("driver ", driver_[0], '\n');
  for (const Tool& tool : nvrtc.all) text += file_identity(include_folder_of(tool));
  for (const Copies* copies : {&nvrtc, &nvjitlink, &ptxas}) {
    for (const Tool& tool : copies->all) text += tool.identity();
  }
  return text;
}

const Toolkit::Parts& Toolkit::parts() const {
  chosen_.run([&] { parts_ = choose(); });
  return parts_.value();
}

Toolkit::Parts Toolkit::choose() const {
  Strings found;
  if (!driver_.empty()) found.push_back(cat("the driver is of CUDA ", join(driver_, ".")));
  const std::vector<Part> compilers = with_versions(installed().nvrtc.all, nvrtc_version, found);
  std::vector<Part> linkers = with_versions(installed().nvjitlink.all, nvjitlink_version, found);
  std::vector<Part> assemblers = with_versions(installed().ptxas.all, ptxas_version, found);
  const auto too_new = [&](const Part& part) { return !driver_.empty() && part.version[0] > driver_[0]; };
  std::erase_if(linkers, too_new);
  std::erase_if(assemblers, too_new);

  // The first NVRTC that both kinds of assembler can follow, or else the first that one can.
  const Part* nvrtc = nullptr;
  int most = 0;
  for (const Part& each : compilers) {
    const int followers = !!first_from(linkers, each.version) + !!first_from(assemblers, each.version);
    if (followers > most) std::tie(nvrtc, most) = std::pair(&each, followers);
  }
  const Version oldest = nvrtc ? nvrtc->version : Version();
  const auto or_missing = [&](const Part* part, const Tool& first, const std::string& name) {
    if (part) return *part;
    if (!first.found()) return Part{first};
    return Part{
        Tool(cat("a matching ", name), {},
             cat("ptxas and nvJitLink must be no older than NVRTC, and of no later major version than "
                 "the driver, but ",
                 join(found), ". Install such a set, or name one in CUDA_HOME"))};
  };
  return {or_missing(nvrtc, installed().nvrtc.first, "NVRTC"),
          or_missing(first_from(linkers, oldest), installed().nvjitlink.first, "nvJitLink"),
          or_missing(first_from(assemblers, oldest), installed().ptxas.first, "ptxas"),
          nvrtc ? include_folder_of(nvrtc->tool) : ""};
}

Strings Toolkit::describe() const {
  Strings lines;
  for (const auto& [name, part] :
       {std::pair{"NVRTC", &parts().nvrtc}, {"nvJitLink", &parts().nvjitlink}, {"ptxas", &parts().ptxas}}) {
    lines.push_back(part->tool.describe(name, part->version, {{12, 1}, {13, 5}}));
  }
  return lines;
}

}  // namespace cp::nvidia
