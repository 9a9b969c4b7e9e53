#include "targets/cpu/clang.hpp"

#include <algorithm>

#include "embedded/assert_h.hpp"
#include "embedded/cp_host_integers_h.hpp"
#include "embedded/cp_host_intrinsics_h.hpp"
#include "embedded/cp_host_math_h.hpp"
#include "embedded/cp_host_warp_h.hpp"
#include "embedded/prelude_h.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/math_options.hpp"
#include "targets/clang/static_variables.hpp"
#include "targets/cpu/architecture.hpp"
#include "targets/cpu/arithmetic.hpp"
#include "targets/cpu/constant_shifts.hpp"

namespace cp::cpu {
namespace {

using namespace clang;

// The vendors' headers are empty, since the prelude has what device code takes from them.
std::vector<Header> headers() {
  return kernel_headers({{"cp_host_prelude.h", embedded::prelude_h},
                         {"cp_host_integers.h", embedded::cp_host_integers_h},
                         {"cp_host_intrinsics.h", embedded::cp_host_intrinsics_h},
                         {"cp_host_math.h", embedded::cp_host_math_h},
                         {"cp_host_warp.h", embedded::cp_host_warp_h},
                         {"assert.h", embedded::assert_h},
                         {"cuda_runtime.h", ""},
                         {"vector_types.h", ""},
                         {"vector_functions.h", ""},
                         {"cuda_fp16.h", "#error the host has no half type"},
                         {"cuda_bf16.h", "#error the host has no bfloat16 type"},
                         {"cooperative_groups.h", "#error the host has no cooperative groups"},
                         {"device_launch_parameters.h", ""},
                         {"hip/hip_runtime.h", ""}});
}

// Loops are left whole, or unrolled completely, so that the loop over threads can be vectorised around them.
Strings device_options(const std::string& level) {
  return {level,
          "-S",
          "-emit-llvm",
          "-fno-vectorize",
          "-fno-slp-vectorize",
          "-mllvm",
          "-unroll-runtime=false",
          "-mllvm",
          "-unroll-allow-partial=false",
          "-Xclang",
          "-target-feature",
          "-Xclang",
          "+ptx60"};
}

// Those that set the language, and none that defines a macro, includes a file or changes the warnings.
Strings options_after_preprocessing(const Strings& options) {
  Strings kept;
  for (size_t i = 0; i < options.size(); ++i) {
    if (options[i] == "-Xclang" && i + 1 < options.size()) {
      kept = kept + Strings{options[i], options[i + 1]};
      ++i;
    } else if (options[i].starts_with("-f") || options[i].find("-std=") <= 1) {
      kept.push_back(options[i]);
    }
  }
  return kept;
}

}  // namespace

Clang::Clang(const Strings& given, std::string& log) : architecture_(native_architecture()), log_(log) {
  const MathOptions math(given);
  source_options_ = math.for_clang();
  uses_.source = math.given;
  const Strings& options = math.others;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string option = respelled(options[i]);
    const bool for_generator = option.starts_with("-O") || option.starts_with("-m") ||
                               option.starts_with("-Rpass") || option.ends_with("unroll-loops") ||
                               (option.starts_with("-f") && option.ends_with("vectorize"));
    (for_generator ? uses_.generator : uses_.source).push_back(option);
    if (option.starts_with("-O")) {
      level_ = option;
    } else if (option == "-w") {  // That would also silence the warnings that constant_shifts.hpp needs.
      quiet_ = true;
      source_options_.emplace_back("-Wno-everything");
    } else if (option.starts_with("-march=")) {
      if (option != "-march=native") architecture_ = option.substr(option.find('=') + 1);
      check_known(architecture_);
      architecture_given_ = true;
    } else if (option == "-mllvm" && i + 1 < options.size()) {
      host_options_ = host_options_ + Strings{option, options[++i]};
    } else if (option.starts_with("-Rpass") || (option.starts_with("-f") && option.ends_with("vectorize"))) {
      host_options_.push_back(option);
    } else if (option.starts_with("-m")) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option,
           ": choose the host's instructions with -march");
    } else if (option.starts_with("-g") && option != "-g0") {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, ": host kernels have no debug information");
    } else {
      source_options_.push_back(option);
      if (option.ends_with("unroll-loops")) host_options_.push_back(unrolling_.emplace_back(option));
    }
  }
}

void Clang::keep_architecture(const std::string& architecture, const std::string& name) {
  if (architecture_given_ && architecture_ != architecture)
    fail(CP_RESULT_ERROR_UNSUPPORTED, name, " is already lowered for ", architecture,
         ", so -march cannot change that");
  architecture_ = architecture;
}

std::string Clang::identity() { return clang::identity(headers()); }

std::string Clang::run_front_end(const build::Unit& unit) const {
  const TemporaryFolder folder;
  write_headers(folder, headers());
  // Contraction is decided by each expression, not by what the optimiser happens to see.
  const Strings language = Strings{"-x",
                                   "cuda",
                                   "--cuda-device-only",
                                   "--cuda-gpu-arch=sm_60",
                                   "--cuda-path=" + folder.path(),
                                   "-nocudainc",
                                   "-nocudalib",
                                   "-fgpu-rdc",
                                   "-cuid=libcp",
                                   "-std=c++17",
                                   "-ffp-contract=on",
                                   "-fno-math-errno",
                                   "-fkeep-persistent-storage-variables",
                                   std::string(casts_as_calls),
                                   "-Xclang",
                                   "-disable-llvm-passes",
                                   "-isystem",
                                   folder / "include",
                                   "-iquote",
                                   parent_folder(unit.name)} +
                           device_options(level_);
  const std::string source = named_source(unit.name, unit.code);
  const Strings options = language + Strings{"-include", folder / "include/cp_host_prelude.h"} +
                          source_options_ + shift_warning_options();
  const size_t logged = log_.size();
  std::string text = run_clang(folder, source, options, log_);
  const bool has_long_shifts = warns_of_shifts(std::string_view(log_).substr(logged));
  if (quiet_) log_.resize(logged);
  if (!has_long_shifts) return text;

  // In preprocessed source a warning's place is the operator itself, even one that came from a macro.
  std::string messages;
  const std::string expanded = run_clang(folder, source, options + Strings{"-E"}, messages);
  const Strings again = language + options_after_preprocessing(source_options_) +
                        Strings{"-Wno-everything", "-Xclang", "-fno-diagnostics-use-presumed-location"} +
                        shift_warning_options();
  messages.clear();
  run_clang(folder, expanded, again, messages);
  return run_clang(folder, with_defined_shifts(expanded, messages), again, messages);
}

std::string Clang::compile_source(const build::Unit& unit) const {
  llvm::Module module = llvm::parse(
      unit.name, with_single_statics(without_file_name(run_front_end(unit)), unit.name, "__static__"));
  define_arithmetic(module, SaturatingCalls::are_casts);
  return without_file_name(inline_calls(print(module)));
}

std::string Clang::inline_calls(std::string_view ir) const {
  const Strings language{"-x",           "ir",        cat("--target=", device_triple),
                         "-march=sm_60", "-nogpulib", "-Wno-unknown-cuda-version"};
  return run_clang(TemporaryFolder(), ir, language + device_options(level_) + unrolling_, log_);
}

Strings Clang::host_options() const {
  return Strings{"-x",  "ir", "-Wno-override-module", "-Wno-pass-failed", "-fPIC", "-march=" + architecture_,
                 level_} +
         host_options_;
}

std::string Clang::optimise(std::string_view ir) const {
  return without_file_name(
      run_clang(TemporaryFolder(), ir, host_options() + Strings{"-S", "-emit-llvm"}, log_));
}

// The library names no other: the loader binds what it leaves undefined.
std::string Clang::make_library(std::string_view ir, Passes passes) const {
  Strings options = host_options() + Strings{"-shared", "-nostdlib", "-Wl,-Bsymbolic,-z,now,-z,noexecstack"};
  if (passes == Passes::none) options = options + Strings{"-Xclang", "-disable-llvm-passes"};
  return run_clang(TemporaryFolder(), cat("source_filename = \"kernels\"\n", ir), options, log_);
}

std::string disassemble_library(std::string_view library) {
  const TemporaryFolder folder;
  write_file(folder / "kernels", library);
  std::string log;
  const Tool objdump("objdump", on_path({"objdump", "llvm-objdump"}),
                     "disassembling needs it: install binutils");
  const std::string text = objdump.run({.arguments = {"-d", "--no-show-raw-insn", folder / "kernels"},
                                        .subject = "the binary cannot be disassembled",
                                        .failure = CP_RESULT_ERROR_INVALID_IMAGE,
                                        .variables = {"LC_ALL=C"}},
                                       log);
  return text.substr(std::min(text.find("Disassembly"), text.size()));
}

}  // namespace cp::cpu
