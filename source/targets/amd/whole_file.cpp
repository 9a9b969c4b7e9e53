#include "targets/amd/whole_file.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "targets/amd/clang_ir.hpp"
#include "targets/amd/options.hpp"
#include "targets/amd/static_constants.hpp"
#include "targets/amd/target.hpp"
#include "targets/clang/arithmetic.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/hip_source.hpp"

namespace cp::amd {
namespace {

using namespace clang;

// The processor that clang compiles for. Clang 18 knows these, and the IR then gets the real one's name.
std::string known_to_clang(const std::string& processor) {
  if (processor == "gfx950") return "gfx942";
  return processor > "gfx1151" && generation_of(processor) == 11 ? "gfx1151" : processor;
}

// Programs test these macros to choose code for 64 lanes or for AMD's built-ins. Without them, a program
// takes the same path as on any other target.
Strings hiding_the_chip(const std::string& processor) {
  const unsigned generation = generation_of(processor);
  return {"-U__AMD__",
          "-U__AMDGPU__",
          "-U__AMDGCN__",
          "-U__AMDGCN_WAVEFRONT_SIZE",
          "-U__AMDGCN_WAVEFRONT_SIZE__",
          cat("-U__", processor, "__"),
          cat("-U__GFX", generation, "__"),
          cat("-D__CP_GFX__=", generation)};
}

class FrontEnd {
 public:
  FrontEnd(const build::Unit& source, const Dialect& dialect, const std::string& processor) {
    const Options given(dialect.other_options());
    if (std::ranges::count(given.backend,
                           generation_of(processor) == 9 ? "-mno-wavefrontsize64" : "-mwavefrontsize64"))
      fail(CP_RESULT_ERROR_UNSUPPORTED,
           "a whole file has warps of 32 threads, so no option sets its wavefronts' size");
    // With no version of the code object in the IR, ROCm's own applies, as it does to hiprtc's IR.
    options_ = Strings{"--offload-arch=" + processor,
                       "-O3",
                       "-S",
                       "-emit-llvm",
                       "-Xclang",
                       "-disable-llvm-passes",
                       "-Xclang",
                       "-mcode-object-version=none",
                       std::string(casts_as_calls)} +
               hiding_the_chip(processor) + dialect.for_clang(source, folder_, "__CP_AMD__") +
               given.whole_file;
  }

  bool keeps_every_variable() const {
    return std::ranges::count(options_, "-fkeep-persistent-storage-variables");
  }

  std::string compile(const std::string& source, std::string& log) const {
    return compile_hip(folder_, source, options_, log);
  }

 private:
  TemporaryFolder folder_;
  Strings options_;
};

}  // namespace

llvm::Module compile_whole_file(const build::Unit& source, const Dialect& dialect, const std::string& target,
                                std::string& log) {
  const FrontEnd front_end(source, dialect, known_to_clang(processor_of(target)));
  const size_t logged = log.size();
  const auto translate = [&](const std::string& directives, bool /*optimise*/) {
    log.resize(logged);  // Each run gives the same warnings.
    return without_file_name(front_end.compile(directives + named_source(source.name, source.code), log));
  };
  const std::string name = source.name + ".ll";
  std::string ir = front_end.keeps_every_variable() ? print(with_writable_constants(translate, name))
                                                    : translate("", false);
  llvm::Module module = llvm::parse(name, dialect.with_final_symbols(std::move(ir), name));
  define_arithmetic(module, SaturatingCalls::are_casts);
  prepare_for_rocm(module, processor_of(target));
  return module;
}

}  // namespace cp::amd
