#include "tools/json.hpp"

#include <cp/cp.h>

#include <iostream>

#include "support/text.hpp"

namespace cp::tools {

void print(const Json& json) {
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

std::string enum_word(const std::string& type, uint32_t value) {
  const char* name = nullptr;
  if (cpGetEnumName(type.c_str(), value, &name) != CP_RESULT_SUCCESS) return {};
  // A value's name begins with its type's, less the "t" or "flags_t".
  std::string word = lower_case(name).substr(type.size() - (type.ends_with("flags_t") ? 7 : 1));
  return word.starts_with("error_") ? word.substr(6) : word;
}

std::vector<std::string> flag_words(const std::string& type, uint32_t flags) {
  std::vector<std::string> words;
  for (uint32_t flag = 1; flag != 0; flag <<= 1)
    if (flags & flag) words.push_back(enum_word(type, flag));
  return words;
}

}  // namespace cp::tools
