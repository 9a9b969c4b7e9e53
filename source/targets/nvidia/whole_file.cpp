#include "targets/nvidia/whole_file.hpp"

#include <algorithm>

#include "targets/clang/arithmetic.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/inline_ptx.hpp"
#include "targets/clang/math_options.hpp"
#include "targets/nvidia/adjustments.hpp"

namespace cp::nvidia {
namespace {

using namespace clang;

std::string known_to_clang(Target target) {
  if (target.number == 90) return target.name();
  for (const unsigned number : {90, 89, 86, 80, 75, 70, 61, 60, 53}) {
    if (number <= target.number) return cat("sm_", number);
  }
  return "sm_50";
}

Strings for_llvm(const Strings& settings) {
  Strings options;
  for (const std::string& setting : settings) options = options + Strings{"-mllvm", setting};
  return options;
}

// Clang's options for the two steps: from source to IR, and from IR to PTX.
struct Steps {
  Strings source;
  Strings generator;
  bool exact_roots = true;

  explicit Steps(const Strings& options) {
    const MathOptions math(options);
    const bool fast =
        std::ranges::any_of(math.given, [](const auto& each) { return each.ends_with("fast_math"); });
    const std::string contraction = math.fuse ? "-ffp-contract=fast" : "-ffp-contract=off";
    source = {contraction};
    generator = {contraction};
    const int inexact_division = fast ? 0 : 1;
    generator = generator + for_llvm({cat("-nvptx-prec-divf32=", math.exact_division ? 2 : inexact_division),
                                      cat("-nvptx-prec-sqrtf32=", math.exact_root ? 1 : 0)});
    exact_roots = math.exact_root;
    if (math.flush) source.emplace_back("-fgpu-flush-denormals-to-zero");
    if (fast) source.emplace_back("-D__CP_FAST_MATH__");
    for (const std::string& option : math.others) {
      if (is_one_of(option, {"-lineinfo", "--generate-line-info"})) {
        source.emplace_back("-gline-directives-only");
      } else if (is_one_of(option, {"-G", "--device-debug"})) {
        source = source + Strings{"-g", "--cuda-noopt-device-debug"};
        generator.emplace_back("-O0");
      } else {
        source.push_back(option.starts_with("-include=") ? "-" + option : respelled(option));
      }
    }
  }
};

}  // namespace

std::string whole_file_identity(const Toolkit& toolkit) {
  return clang_identity() + toolkit.libdevice().identity();
}

std::string compile_whole_file(const Toolkit& toolkit, const build::Unit& source, const Dialect& dialect,
                               Target target, std::string& log) {
  const TemporaryFolder folder;
  const Steps steps(dialect.other_options());
  const std::string chip = known_to_clang(target);
  // CUDA 12.0 has this version of PTX.
  const Strings common{"-O3", "-S", "--cuda-feature=+ptx80", "-Wno-unknown-cuda-version",
                       "--cuda-path=" + folder.path()};
  const Strings front_end{"-x",
                          "cuda",
                          "--cuda-gpu-arch=" + chip,
                          "-emit-llvm",
                          "-Xclang",
                          "-disable-llvm-passes",
                          "-Xclang",
                          "-mlink-builtin-bitcode",
                          "-Xclang",
                          toolkit.libdevice().path()};
  std::string ir =
      compile_mended(folder, named_source(source.name, source.code),
                     common + front_end + dialect.for_clang(source, folder, "__CP_NVIDIA__") + steps.source,
                     lone_percents(), log);
  ir = dialect.with_final_symbols(without_file_name(std::move(ir)), source.name);
  llvm::Module module = llvm::parse(source.name, ir);
  if (steps.exact_roots) choose_exact_roots(module);
  widen_narrow_conversions(module);
  protect_roundings(module);
  copy_pairs_as_vectors(module);
  const Strings back_end{"-x",
                         "ir",
                         "--target=nvptx64-nvidia-cuda",
                         "-march=" + chip,
                         "-nogpulib",
                         "-Wno-pass-failed",
                         "-Xclang",
                         "-target-feature",
                         "-Xclang",
                         "+ptx80"};
  // nvcc unrolls a loop with a known count up to 32 times, and any other four times. LLVM has one limit for
  // both, so it optimises twice.
  const Strings known_counts =
      for_llvm({"-unroll-runtime=false", "-unroll-threshold=600", "-unroll-partial-threshold=200"});
  const Strings other_counts =
      for_llvm({"-unroll-max-count=4", "-unroll-partial-threshold=300", "-unroll-remainder"});
  const Strings generator = common + back_end + steps.generator;
  ir = run_clang(folder, print(module), generator + known_counts + Strings{"-emit-llvm"}, log);
  return run_clang(folder, ir, generator + other_counts, log);
}

}  // namespace cp::nvidia
