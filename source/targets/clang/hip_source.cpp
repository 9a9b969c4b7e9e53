#include "targets/clang/hip_source.hpp"

#include <algorithm>

#include "targets/clang/inline_ptx.hpp"
#include "targets/clang/mending.hpp"

namespace cp::clang {
namespace {

// Apart from empty statements and markers, which the headers have.
bool has_assembly(std::string_view ir) {
  return std::ranges::any_of(split(ir, '\n'), [](std::string_view line) {
    const size_t quote = line.find('"', line.find(" asm "));
    return quote != line.npos && !line.substr(quote + 1).starts_with('"') &&
           !line.substr(quote + 1).starts_with(refusal_marker);
  });
}

}  // namespace

std::string compile_hip(const TemporaryFolder& folder, const std::string& source, const Strings& options,
                        std::string& log) {
  const Mending ptx{
      .needed_for_ir = has_assembly,
      .needed_for_error = [](std::string_view message) { return message.find(" asm") != message.npos; },
      .apply = with_ptx_marked};
  return compile_mended(folder, source, Strings{"-x", "hip"} + options, ptx, log);
}

}  // namespace cp::clang
