#include "layers/tracing.hpp"
#include "support/api/names.hpp"

namespace cp::layers {

void TraceLine::value(const char* string) {
  constexpr size_t most = 200;
  if (!string) return text("NULL");
  const size_t length = strnlen(string, most);
  line_ += '"';
  for (const char letter : std::string_view(string, length)) {
    if (letter == '"' || letter == '\\' || letter == '\n' || letter == '\r') line_ += '\\';
    line_ += letter == '\n' ? 'n' : letter == '\r' ? 'r' : letter;
  }
  text(length == most ? "\"..." : "\"");
}

void TraceLine::name(const char* type, uint32_t value) {
  const char* known = enum_name(type, value);
  line_ += known ? known : cat(value);
}

void TraceLine::flags(const char* type, uint32_t value) {
  if (!value) text("0");
  while (value) {
    name(type, value & -value);
    value &= value - 1;
    if (value) text("|");
  }
}

void TraceLine::print(const cp_dispatch_t& below, cp_result_t result) {
  text(") -> ");
  name("cp_result_t", result);
  const char* message = nullptr;
  if (result != CP_RESULT_SUCCESS && below.GetLastError(&message) == CP_RESULT_SUCCESS) {
    text(" ");
    value(message);
  }
  text("\n");
  std::fputs(line_.c_str(), stderr);
}

}  // namespace cp::layers
