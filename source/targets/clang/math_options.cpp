#include "targets/clang/math_options.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"

namespace cp::clang {

MathOptions::MathOptions(std::span<const std::string> options) {
  const auto is_fast = [](std::string_view option) {
    return is_one_of(option, {"--use_fast_math", "-use_fast_math"});
  };
  flush = std::ranges::any_of(options, is_fast);
  exact_division = exact_root = !flush;
  const std::map<std::string_view, bool*> parts{
      {"-ftz", &flush}, {"-prec-div", &exact_division}, {"-prec-sqrt", &exact_root}, {"-fmad", &fuse}};
  for (size_t at = 0; at < options.size(); ++at) {
    const std::string& option = options[at];
    const size_t equals = option.find('=');
    const std::string name = option.substr(0, equals);
    const auto part = parts.find(name.substr(name.starts_with("--") ? 1 : 0));
    if (part == parts.end()) {
      (is_fast(option) ? given : others).push_back(option);
      continue;
    }
    const std::string value = equals != std::string::npos ? option.substr(equals + 1)
                              : ++at < options.size()     ? options[at]
                                                          : "";
    if (!is_one_of(value, {"true", "false"}))
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", name, " takes true or false, not '", value, "'");
    *part->second = value == "true";
    given.push_back(cat(name, '=', value));
  }
}

std::vector<std::string> MathOptions::for_clang() const {
  std::vector<std::string> options;
  if (flush) options = {"-Xclang", "-fdenormal-fp-math-f32=preserve-sign"};
  if (!fuse) options.emplace_back("-ffp-contract=off");
  return options;
}

}  // namespace cp::clang
