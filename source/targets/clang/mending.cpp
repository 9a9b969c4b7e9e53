#include "targets/clang/mending.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "targets/clang/constant_shifts.hpp"
#include "targets/clang/driver.hpp"

namespace cp::clang {
namespace {

// Clang preprocesses the changed source again, and must not add or expand anything twice.
Strings without_macros(const Strings& options) {
  Strings kept;
  for (size_t at = 0; at < options.size(); ++at) {
    if (is_one_of(options[at], {"-include", "-D"})) {
      ++at;
    } else if (!options[at].starts_with("-D") && !options[at].starts_with("--include=")) {
      kept.push_back(options[at]);
    }
  }
  return kept;
}

}  // namespace

std::string compile_mended(const TemporaryFolder& folder, const std::string& source, Strings options,
                           const Mending& mending, std::string& log) {
  // -w would also silence the warnings that show long shifts.
  const bool quiet = std::erase(options, "-w") != 0;
  if (quiet) options.emplace_back("-Wno-everything");
  const size_t logged = log.size();
  try {
    std::string ir = run_clang(folder, source, options + shift_warning_options(), log);
    const bool has_long_shifts = warns_of_shifts(std::string_view(log).substr(logged));
    if (quiet) log.resize(logged);
    if (!has_long_shifts && !(mending.needed_for_ir && mending.needed_for_ir(ir))) return ir;
  } catch (const Error&) {
    if (!mending.needed_for_error(std::string_view(log).substr(logged))) throw;
    log.resize(logged);
  }

  // Only with Microsoft's extensions does clang expand the macros in a `#pragma unroll` that it prints.
  std::string messages;
  const std::string mended =
      mending.apply(run_clang(folder, source, options + Strings{"-E", "-fms-extensions"}, messages));
  const Strings again = without_macros(options) + Strings{"-Wno-everything"};
  messages.clear();
  try {
    const Strings by_offset{"-Xclang", "-fno-diagnostics-use-presumed-location"};
    std::string ir = run_clang(folder, mended, again + by_offset + shift_warning_options(), messages);
    if (!warns_of_shifts(messages)) return ir;
  } catch (const Error&) {
    return run_clang(folder, mended, again, log);  // This gives the error its place in the user's files.
  }
  return run_clang(folder, with_defined_shifts(mended, messages), again, log);
}

}  // namespace cp::clang
