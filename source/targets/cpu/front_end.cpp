#include "targets/cpu/front_end.hpp"

#include "support/error.hpp"
#include "targets/clang/arithmetic.hpp"
#include "targets/clang/constant_shifts.hpp"
#include "targets/clang/cuda_headers.hpp"
#include "targets/clang/dialect.hpp"
#include "targets/clang/driver.hpp"
#include "targets/cpu/inline_ptx.hpp"

namespace cp::cpu {
namespace {

using namespace clang;

// Those that set the language and the output, and none that defines a macro, includes a file or changes the
// warnings.
Strings options_after_preprocessing(const Strings& options) {
  Strings kept;
  for (size_t i = 0; i < options.size(); ++i) {
    if (options[i] == "-Xclang" && i + 1 < options.size()) {
      kept = kept + Strings{options[i], options[i + 1]};
      ++i;
    } else if (options[i].starts_with("-f") || options[i].starts_with('@') || options[i].find("-std=") <= 1 ||
               options[i].starts_with("-cuid=") || options[i].starts_with("-g") ||
               options[i].starts_with("-nogpu") || options[i] == "--cuda-device-only") {
      kept.push_back(options[i]);
    }
  }
  return kept;
}

std::string compile(const build::Unit& unit, const Dialect& dialect, const std::string& level, bool quiet,
                    std::string& log) {
  const TemporaryFolder folder;
  // Contraction is decided by each expression, not by what the optimiser happens to see.
  const Strings target = Strings{"-x",
                                 "cuda",
                                 "--cuda-gpu-arch=sm_60",
                                 "--cuda-path=" + folder.path(),
                                 "-ffp-contract=on",
                                 std::string(casts_as_calls),
                                 "-Xclang",
                                 "-disable-llvm-passes"} +
                         device_options(level);
  const std::string source = named_source(unit.name, unit.code);
  const Strings given = dialect.for_clang(unit, folder, "__CP_HOST__") + dialect.other_options();
  const Strings options = target + given + shift_warning_options();
  const size_t logged = log.size();
  std::string messages;
  bool has_lone_percent = false;
  try {
    std::string text = run_clang(folder, source, options, log);
    const bool has_long_shifts = warns_of_shifts(std::string_view(log).substr(logged));
    if (quiet) log.resize(logged);
    if (!has_long_shifts) return text;
  } catch (const Error&) {
    has_lone_percent = complains_of_registers(std::string_view(log).substr(logged));
    if (!has_lone_percent) throw;
    log.resize(logged);
  }

  // Both are mended in preprocessed source, where nothing is hidden in a macro.
  std::string expanded = run_clang(folder, source, options + Strings{"-E"}, messages);
  const Strings again = target + options_after_preprocessing(given) + Strings{"-Wno-everything"};
  if (has_lone_percent) {
    expanded = with_escaped_registers(expanded);
    run_clang(folder, expanded, again, log);  // Any other error is given with its place in the user's files.
  }
  messages.clear();
  run_clang(folder, expanded,
            again + Strings{"-Xclang", "-fno-diagnostics-use-presumed-location"} + shift_warning_options(),
            messages);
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

std::string front_end_identity() { return identity(cuda_headers()); }

std::string run_front_end(const build::Unit& unit, const Strings& options, const std::string& level,
                          bool quiet, std::string& log) {
  return Dialect(options).compile(unit, log, [&](const Dialect& dialect) {
    return dialect.with_final_symbols(without_file_name(compile(unit, dialect, level, quiet, log)),
                                      unit.name);
  });
}

}  // namespace cp::cpu
