#include "cuda/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>

#include "clang/kernel_headers.hpp"
#include "cuda/toolkit.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp::cuda {
namespace {

struct Nvrtc {
  Nvrtc() {
    int major = 0;
    int minor = 0;
    CP_FUNCTION(library, nvrtcVersion)(&major, &minor);
    version = major * 100 + minor;
    // NVRTC opens this by name alone, which fails where its folder is not on the library path.
    const std::string builtins =
        cat(parent_folder(toolkit().nvrtc), "/libnvrtc-builtins.so.", major, '.', minor);
    if (is_file(builtins)) static_cast<void>(Library(builtins));
  }

  Library library{require_part(toolkit().nvrtc, "libnvrtc")};
  int version = 0;
};

const Nvrtc& nvrtc() {
  static const Nvrtc& loaded = *new Nvrtc;
  return loaded;
}

std::vector<std::string> arguments_for(const Options& options) {
  std::vector<std::string> arguments = {"-arch=compute" + options.target.name().substr(2), "-rdc=true"};
  // From 12.9 NVRTC would start the driver, to use its cache.
  if (nvrtc().version >= 1209) arguments.emplace_back("--no-cache");
  for (const std::string& option : options.nvrtc) {
    if (option != "-rdc=true" && option != "--relocatable-device-code=true") arguments.push_back(option);
  }
  if (const std::string& include = toolkit().include; !include.empty()) {
    arguments.push_back("-I" + include);
    arguments.push_back("-I" + include + "/cccl");
  }
  return arguments;
}

}  // namespace

std::string compile_to_ptx(const core::Unit& source, const Options& options, std::string& log) {
  const Library& library = nvrtc().library;
  const auto check = [&](nvrtcResult result) {
    if (result == NVRTC_SUCCESS) return;
    fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? CP_RESULT_ERROR_OUT_OF_MEMORY : CP_RESULT_ERROR_BUILD_FAILED,
         "NVRTC failed on ", source.name, ": ", CP_FUNCTION(library, nvrtcGetErrorString)(result));
  };
  std::vector<const char*> names;
  std::vector<const char*> headers;
  for (const auto& [name, text] : kernel_headers()) {
    names.push_back(name.data());
    headers.push_back(text.data());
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

  const std::vector<std::string> arguments = arguments_for(options);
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

std::vector<unsigned> nvrtc_targets() {
  if (toolkit().nvrtc.empty()) return {};
  int count = 0;
  CP_FUNCTION(nvrtc().library, nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> numbers(count);
  CP_FUNCTION(nvrtc().library, nvrtcGetSupportedArchs)(numbers.data());
  return {numbers.begin(), numbers.end()};
}

}  // namespace cp::cuda
