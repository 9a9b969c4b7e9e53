#include "targets/nvidia/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <memory>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/includes.hpp"
#include "support/library.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/kernel_headers.hpp"

namespace cp::nvidia {
namespace {

// From 12.9 NVRTC would start the driver, to use its cache.
bool has_own_cache(const Toolkit::Part& nvrtc) { return nvrtc.version >= Version{12, 9}; }
constexpr const char* no_driver_option = "--no-cache";

// During its first compile NVRTC handles these signals itself, and it then puts the application's handlers
// back without their flags. So the first compile is a short one, after which they are put back whole.
void compile_nothing(const Library& library, const Toolkit::Part& nvrtc) {
  constexpr std::array signals{SIGINT, SIGTERM, SIGXFSZ};
  const auto create = CP_FUNCTION(library, nvrtcCreateProgram);
  const auto compile = CP_FUNCTION(library, nvrtcCompileProgram);
  const auto destroy = CP_FUNCTION(library, nvrtcDestroyProgram);
  nvrtcProgram program = nullptr;
  if (create(&program, "", "empty.cu", 0, nullptr, nullptr) != NVRTC_SUCCESS) return;
  std::array<struct sigaction, signals.size()> actions{};
  for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], nullptr, &actions[i]);
  const char* option = no_driver_option;
  compile(program, has_own_cache(nvrtc) ? 1 : 0, &option);
  for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &actions[i], nullptr);
  destroy(&program);
}

const Library& load(const Toolkit::Part& nvrtc) {
  static std::mutex mutex;
  static auto& loaded = *new std::map<std::string, Library>;
  const std::scoped_lock lock(mutex);
  const std::string& path = nvrtc.tool.path();
  if (const auto found = loaded.find(path); found != loaded.end()) return found->second;
  // NVRTC opens this by name alone, which fails where its folder is not on the library path.
  static_cast<void>(Library(cat(parent_folder(path), "/libnvrtc-builtins.so.", join(nvrtc.version, "."))));
  const Library library(path);
  compile_nothing(library, nvrtc);
  return loaded.emplace(path, library).first->second;
}

std::vector<std::string> arguments_for(const Toolkit::Parts& parts, const Options& options) {
  std::vector<std::string> arguments = {"-arch=compute" + options.target.name().substr(2), "-rdc=true"};
  if (has_own_cache(parts.nvrtc)) arguments.emplace_back(no_driver_option);
  // NVRTC has only -I, so the other kinds of folder go before and after those.
  int quoted_folders = 0;
  Strings later_folders;
  for (const std::string& option : options.nvrtc) {
    static constexpr std::array<std::string_view, 3> kinds{"-isystem", "-iquote", "-idirafter"};
    const auto* kind = std::ranges::find_if(kinds, [&](auto each) { return option.starts_with(each); });
    if (option.starts_with("-iquote")) {
      arguments.insert(arguments.begin() + quoted_folders++, "-I" + option.substr(kind->size()));
    } else if (kind != kinds.end()) {
      later_folders.push_back("-I" + option.substr(kind->size()));
    } else if (option != "-rdc=true" && option != "--relocatable-device-code=true") {
      arguments.push_back(option);
    }
  }
  arguments = arguments + later_folders;
  if (const std::string& include = parts.include; !include.empty()) {
    arguments.push_back("-I" + include);
    arguments.push_back("-I" + include + "/cccl");
  }
  return arguments;
}

using Headers = std::map<std::string, std::string>;

// NVRTC cannot read a header that begins with a byte-order mark. It takes headers in memory by their spelling
// alone, and looks for none beside them, so this gives it all of the source's. Two spellings of one file lead
// to one text, for `#pragma once`.
Headers without_marks(const build::Unit& source, const Options& options) {
  const Includes includes = find_includes(source.name, source.code, options.nvrtc);
  const auto marked = std::ranges::find_if(
      includes.files, [](const auto& file) { return without_bom(file.second) != file.second; });
  if (marked == includes.files.end()) return {};
  Headers headers;
  std::map<std::string, std::string> names;
  for (const auto& [path, text] : includes.files)
    headers[names[path] = cat("cp-header-", names.size())] = clang::named_source(path, text);
  for (const auto& [spelling, paths] : includes.spellings) {
    if (paths.size() > 1) {
      fail(CP_RESULT_ERROR_BUILD_FAILED, "NVRTC cannot read the byte-order mark of ", marked->first,
           ", and libcp cannot stand in for it while '", spelling,
           "' names several files; save it without one");
    }
    headers[spelling] = cat("#include \"", names[*paths.begin()], "\"\n");
  }
  return headers;
}

std::string compile(const Toolkit::Parts& parts, const build::Unit& source, const Options& options,
                    Headers given, std::string& log) {
  const CompilerUse use;
  const Library& library = load(parts.nvrtc);
  const auto check = [&](nvrtcResult result) {
    if (result == NVRTC_SUCCESS) return;
    fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? CP_RESULT_ERROR_OUT_OF_MEMORY : CP_RESULT_ERROR_BUILD_FAILED,
         "NVRTC failed on ", source.name, ": ", CP_FUNCTION(library, nvrtcGetErrorString)(result));
  };
  std::vector<const char*> names;
  std::vector<const char*> headers;
  for (const auto& [name, text] : kernel_headers()) given[std::string(name)] = text;
  for (const auto& [name, text] : given) {
    names.push_back(name.c_str());
    headers.push_back(text.c_str());
  }
  nvrtcProgram program = nullptr;
  const auto destroy = CP_FUNCTION(library, nvrtcDestroyProgram);
  check(CP_FUNCTION(library, nvrtcCreateProgram)(&program, source.code.c_str(), source.name.c_str(),
                                                 static_cast<int>(names.size()), headers.data(),
                                                 names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&program, destroy);
  const auto text = [&](auto get_size, auto get) {
    size_t size = 0;
    check(get_size(program, &size));
    std::string result(size + 1, '\0');
    check(get(program, result.data()));
    return std::string(result.c_str());  // NOLINT(readability-redundant-string-cstr): this drops the NULs.
  };

  const std::vector<std::string> arguments = arguments_for(parts, options);
  const std::vector<const char*> pointers = c_strings(arguments);
  const nvrtcResult result =
      CP_FUNCTION(library, nvrtcCompileProgram)(program, static_cast<int>(pointers.size()), pointers.data());
  const std::string said =
      text(CP_FUNCTION(library, nvrtcGetProgramLogSize), CP_FUNCTION(library, nvrtcGetProgramLog));
  log += said;
  if (result != NVRTC_SUCCESS && !said.empty())
    fail(CP_RESULT_ERROR_BUILD_FAILED, source.name, " does not compile:\n", trim(said));
  check(result);
  std::string ptx = text(CP_FUNCTION(library, nvrtcGetPTXSize), CP_FUNCTION(library, nvrtcGetPTX));
  if (ptx.empty())
    fail(CP_RESULT_ERROR_UNSUPPORTED, "with these options NVRTC makes no PTX of ", source.name);
  return ptx;
}

}  // namespace

std::string compile_to_ptx(const Toolkit& toolkit, const build::Unit& source, const Options& options,
                           std::string& log) {
  const size_t logged = log.size();
  try {
    return compile(toolkit.parts(), source, options, {}, log);
  } catch (const Error&) {
    if (log.find("\xEF\xBB\xBF", logged) == std::string::npos) throw;
    Headers headers = without_marks(source, options);
    if (headers.empty()) throw;
    log.resize(logged);
    return compile(toolkit.parts(), source, options, std::move(headers), log);
  }
}

std::vector<unsigned> nvrtc_targets() {
  const Toolkit::Part nvrtc = Toolkit({}).parts().nvrtc;
  if (!nvrtc.tool.found()) return {};
  const CompilerUse use;
  const Library& library = load(nvrtc);
  int count = 0;
  CP_FUNCTION(library, nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> numbers(count);
  CP_FUNCTION(library, nvrtcGetSupportedArchs)(numbers.data());
  return {numbers.begin(), numbers.end()};
}

}  // namespace cp::nvidia
