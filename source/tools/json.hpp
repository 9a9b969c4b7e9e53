// JSON output, and the words that cpctl uses for the API's enums.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace cp::tools {

using Json = nlohmann::ordered_json;

// Prints valid JSON whatever bytes the strings hold: what is not UTF-8 becomes U+FFFD.
void print(const Json& json);

// "not_selected" for CP_ADAPTER_STATE_NOT_SELECTED of cp_adapter_state_t. Empty if there is no such value.
std::string enum_word(const std::string& type, uint32_t value);

// The words of the values that are bits of `flags`, for a type such as cp_access_flags_t.
std::vector<std::string> flag_words(const std::string& type, uint32_t flags);

}  // namespace cp::tools
