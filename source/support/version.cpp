#include "support/version.hpp"

#include <algorithm>

namespace cp {

Version first_version(std::string_view text) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_not_of("0123456789."));
    Version version;
    for (const std::string_view piece : split(word, '.')) {
      if (const auto number = parse_number(piece)) version.push_back(*number);
    }
    if (version.size() > 1) return version;
    text.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return {};
}

std::string describe_software(std::string_view name, const Version& version, const Tested& tested,
                              std::string_view path) {
  std::string line = cat(name, ' ', version.empty() ? "of unknown version" : join(version, "."));
  if (!path.empty()) line += cat(" (", path, ')');
  if (tested.oldest.empty()) return line + ": not tested";
  Version shortened = version;
  shortened.resize(std::min(version.size(), tested.newest.size()));
  if (version >= tested.oldest && shortened <= tested.newest) return line;
  return cat(line, ": outside the tested ", join(tested.oldest, "."),
             tested.newest == tested.oldest ? "" : " to " + join(tested.newest, "."));
}

}  // namespace cp
