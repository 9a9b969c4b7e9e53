#include "targets/clang/hip_source.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "targets/clang/constant_shifts.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/inline_ptx.hpp"

namespace cp::clang {
namespace {

// Apart from empty statements and markers, which the headers have.
bool has_assembly(const std::string& ir) {
  return std::ranges::any_of(split(ir, '\n'), [](std::string_view line) {
    const size_t quote = line.find('"', line.find(" asm "));
    return quote != line.npos && !line.substr(quote + 1).starts_with('"') &&
           !line.substr(quote + 1).starts_with(refusal_marker);
  });
}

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

std::string compile_hip(const TemporaryFolder& folder, const std::string& source, const Strings& options,
                        std::string& log) {
  const auto run = [&](const std::string& text, const Strings& with, std::string& said) {
    return run_clang(folder, text, Strings{"-x", "hip"} + with + shift_warning_options(), said);
  };
  const size_t logged = log.size();
  try {
    std::string ir = run(source, options, log);
    if (!warns_of_shifts(log.substr(logged)) && !has_assembly(ir)) return ir;
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(" asm") == std::string_view::npos) throw;
  }
  log.resize(logged);
  std::string messages;
  const std::string marked = with_ptx_marked(run(source, options + Strings{"-E"}, messages));
  const Strings again = without_macros(options);
  std::string ir = run(marked, again, log);
  if (!warns_of_shifts(log.substr(logged))) return ir;
  messages.clear();
  run(marked, again + Strings{"-Xclang", "-fno-diagnostics-use-presumed-location"}, messages);
  return run(with_defined_shifts(marked, messages), again + Strings{"-w"}, messages);
}

}  // namespace cp::clang
