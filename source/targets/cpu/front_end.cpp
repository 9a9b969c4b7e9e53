#include "targets/cpu/front_end.hpp"

#include "targets/clang/arithmetic.hpp"
#include "targets/clang/dialect.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/inline_ptx.hpp"

namespace cp::cpu {
namespace {

using namespace clang;

std::string compile(const build::Unit& unit, const Dialect& dialect, const std::string& level,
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
  return compile_mended(folder, named_source(unit.name, unit.code),
                        target + dialect.for_clang(unit, folder, "__CP_HOST__") + dialect.other_options(),
                        lone_percents(), log);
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

std::string run_front_end(const build::Unit& unit, const Strings& options, const std::string& level,
                          std::string& log) {
  return Dialect(options).compile(unit, log, [&](const Dialect& dialect) {
    return dialect.with_final_symbols(without_file_name(compile(unit, dialect, level, log)), unit.name);
  });
}

}  // namespace cp::cpu
