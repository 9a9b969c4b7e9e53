#include "targets/cpu/front_end.hpp"

#include "embedded/assert_h.hpp"
#include "embedded/cp_host_integers_h.hpp"
#include "embedded/cp_host_intrinsics_h.hpp"
#include "embedded/cp_host_math_h.hpp"
#include "embedded/cp_host_warp_h.hpp"
#include "embedded/prelude_h.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/static_variables.hpp"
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

std::string compile(const build::Unit& unit, const Strings& source_options, const std::string& level,
                    bool quiet, std::string& log) {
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
                           device_options(level);
  const std::string source = named_source(unit.name, unit.code);
  const Strings options = language + Strings{"-include", folder / "include/cp_host_prelude.h"} +
                          source_options + shift_warning_options();
  const size_t logged = log.size();
  std::string text = run_clang(folder, source, options, log);
  const bool has_long_shifts = warns_of_shifts(std::string_view(log).substr(logged));
  if (quiet) log.resize(logged);
  if (!has_long_shifts) return text;

  // In preprocessed source a warning's place is the operator itself, even one that came from a macro.
  std::string messages;
  const std::string expanded = run_clang(folder, source, options + Strings{"-E"}, messages);
  const Strings again = language + options_after_preprocessing(source_options) +
                        Strings{"-Wno-everything", "-Xclang", "-fno-diagnostics-use-presumed-location"} +
                        shift_warning_options();
  messages.clear();
  run_clang(folder, expanded, again, messages);
  return run_clang(folder, with_defined_shifts(expanded, messages), again, messages);
}

}  // namespace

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

std::string front_end_identity() { return identity(headers()); }

std::string run_front_end(const build::Unit& unit, const Strings& options, const std::string& level,
                          bool quiet, std::string& log) {
  return with_single_statics(without_file_name(compile(unit, options, level, quiet, log)), unit.name,
                             "__static__");
}

}  // namespace cp::cpu
