// hiprtc and the HIP runtime.
#include <cstdio>

#include "support/error.hpp"
#include "support/library.hpp"
#include "targets/amd/helper/comgr.hpp"
#include "targets/amd/helper/commands.hpp"

namespace cp::compile {
namespace {

class Hiprtc {
 public:
  explicit Hiprtc(const Library& library){CP_HIPRTC_FUNCTIONS(CP_ROCM_BIND)}

  std::string translate(const Request& request) {
    std::vector<const char*> names;
    std::vector<const char*> headers;
    for (size_t i = 1; i + 1 < request.inputs.size(); i += 2) {
      names.push_back(request.inputs[i].c_str());
      headers.push_back(request.inputs[i + 1].c_str());
    }
    int status = api_.create(&program_, request.inputs.at(0).c_str(), "source.hip",
                             static_cast<int>(names.size()), headers.data(), names.data());
    if (status != 0) fail(CP_RESULT_ERROR_BUILD_FAILED, "hiprtcCreateProgram failed with ", status);
    // With these, the "bitcode" is text.
    Strings options{"--offload-arch=" + request.target, "-fgpu-rdc", "-Xclang", "-emit-llvm",
                    "-fno-discard-value-names"};
    options.insert(options.end(), request.options.begin(), request.options.end());
    status = api_.compile(program_, static_cast<int>(options.size()), c_strings(options).data());
    std::fputs(text(api_.log_size, api_.log).c_str(), stderr);
    if (status != 0) fail(CP_RESULT_ERROR_BUILD_FAILED, "the source does not compile");
    std::string ir = text(api_.bitcode_size, api_.bitcode);
    if (ir.find("target triple") == ir.npos)
      fail(CP_RESULT_ERROR_UNSUPPORTED, "with these options hiprtc makes no IR");
    return ir;
  }

 private:
  std::string text(int (*get_size)(void*, size_t*), int (*get)(void*, char*)) const {
    size_t size = 0;
    if (get_size(program_, &size) != 0 || size == 0) return {};
    std::string bytes(size + 1, '\0');
    return get(program_, bytes.data()) == 0 ? bytes.substr(0, bytes.find('\0')) : "";
  }

  rocm::HiprtcApi api_{};
  void* program_ = nullptr;
};

}  // namespace

Strings hip_translate(const Request& request) {
  const Comgr knows_the_target(request);
  return {Hiprtc(Library(request.libraries.at(1))).translate(request)};
}

Strings hip_probe(const Request& request) {
  const Library library(request.libraries[0]);
  int (*init)(unsigned flags) = nullptr;
  const char* (*error_name)(int) = nullptr;
  library.bind(init, "hipInit");
  library.bind(error_name, "hipGetErrorName");
  if (const int result = init(0)) {
    fail(CP_RESULT_ERROR_NOT_FOUND, "there is no /dev/kfd, and hipInit of ", request.libraries[0], " gives ",
         error_name(result), " (", result, ')');
  }
  return {};
}

}  // namespace cp::compile
