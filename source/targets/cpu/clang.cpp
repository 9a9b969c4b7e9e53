#include "targets/cpu/clang.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/files.hpp"
#include "targets/clang/arithmetic.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/math_options.hpp"
#include "targets/cpu/architecture.hpp"
#include "targets/cpu/debug_lines.hpp"
#include "targets/cpu/fiber_code.hpp"
#include "targets/cpu/front_end.hpp"
#include "targets/cpu/gpu_only.hpp"
#include "targets/cpu/inline_ptx.hpp"

namespace cp::cpu {

using namespace clang;

Clang::Clang(const Strings& given, std::string& log)
    : debug_(given), architecture_(native_architecture()), log_(log) {
  const MathOptions math(debug_.others);
  source_options_ = math.for_clang();
  uses_.source = math.given + debug_.for_source;
  uses_.generator = debug_.for_generator;
  const Strings& options = math.others;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string option = respelled(options[i]);
    const bool for_generator = option.starts_with("-O") || option.starts_with("-m") ||
                               option.starts_with("-Rpass") || option.ends_with("unroll-loops") ||
                               (option.starts_with("-f") && option.ends_with("vectorize"));
    (for_generator ? uses_.generator : uses_.source).push_back(option);
    if (option.starts_with("-O")) {
      level_ = option;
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
    } else {
      source_options_.push_back(option);
      if (option.ends_with("unroll-loops")) host_options_.push_back(unrolling_.emplace_back(option));
    }
  }
  if (debug_.variables) level_ = "-O0";
}

void Clang::keep_architecture(const std::string& architecture, const std::string& name) {
  if (architecture_given_ && architecture_ != architecture)
    fail(CP_RESULT_ERROR_UNSUPPORTED, name, " is already lowered for ", architecture,
         ", so -march cannot change that");
  architecture_ = architecture;
}

std::string Clang::compile_source(const build::Unit& unit) const {
  const auto compile = [&](const DebugOptions& debug, std::string& log) {
    llvm::Module module =
        llvm::parse(unit.name, run_front_end(unit, source_options_ + debug.for_clang(), level_, log));
    translate_inline_ptx(module);
    return module;
  };
  llvm::Module module = compile(debug_, log_);
  // If a kernel turns out to reach such code, the error must give its line.
  if (std::string repeated; !debug_.lines && has_gpu_only_code(module))
    module = compile(DebugOptions({"-lineinfo"}), repeated);
  hide_own_headers(module, unit.name);
  if (debug_.fibers()) keep_frames(module);
  clang::define_arithmetic(module, clang::SaturatingCalls::are_casts);
  return without_file_name(inline_calls(print(module)));
}

std::string Clang::inline_calls(std::string_view ir) const {
  const Strings language{"-x",           "ir",        cat("--target=", device_triple),
                         "-march=sm_60", "-nogpulib", "-Wno-unknown-cuda-version"};
  return run_clang(TemporaryFolder(), ir,
                   language + device_options(debug_.fibers() ? "-O0" : level_) + unrolling_, log_);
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

std::string Clang::instrument(llvm::Module module) const {
  for (llvm::Function& function : module.functions) {
    if (!function.blocks.empty()) function.suffix += " sanitize_address";
  }
  // Frames stay on their fiber's stack, and globals are listed in the way that gcc's runtime knows too.
  const Strings checks{"-O0",
                       "-S",
                       "-emit-llvm",
                       "-fsanitize=address",
                       "-fno-sanitize-ignorelist",
                       "-fsanitize-address-use-after-return=never",
                       "-fno-sanitize-address-globals-dead-stripping"};
  return without_file_name(run_clang(TemporaryFolder(), print(module), host_options() + checks, log_));
}

std::string Clang::to_bitcode(std::string_view ir) const {
  return run_clang(TemporaryFolder(), cat("source_filename = \"kernels\"\n", ir),
                   host_options() + Strings{"-c", "-emit-llvm"}, log_);
}

// The library names no other: the loader binds what it leaves undefined.
std::string Clang::make_library(std::string_view ir, Passes passes) const {
  Strings options = host_options() + Strings{"-shared", "-nostdlib", "-Wl,-Bsymbolic,-z,now,-z,noexecstack"};
  if (debug_.fibers()) options = options + Strings{"-fno-vectorize"};  // It has no vectoriser_guards.hpp.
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
