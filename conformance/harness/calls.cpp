#include "harness/calls.hpp"

#include <stdexcept>

namespace conformance {

std::string enum_name(const char* type, uint32_t value) {
  const char* name = nullptr;
  return cpGetEnumName(type, value, &name) == CP_RESULT_SUCCESS ? name : "";
}

std::string last_error() {
  const char* message = "";
  cpGetLastError(&message);
  return message;
}

void ok(cp_result_t result, Where where) {
  INFO(where.file_name() << ':' << where.line() << ": " << (result ? last_error() : ""));
  REQUIRE(enum_name("cp_result_t", result) == "CP_RESULT_SUCCESS");
}

void must(cp_result_t result) {
  if (result != CP_RESULT_SUCCESS) throw std::runtime_error(last_error());
}

void fails(cp_result_t result, cp_result_t expected, const Strings& parts, Where where) {
  const std::string message = result ? last_error() : "";
  INFO(where.file_name() << ':' << where.line() << ": " << message);
  CHECK(enum_name("cp_result_t", result) == enum_name("cp_result_t", expected));
  if (result != expected) return;
  CHECK_FALSE(message.empty());
  for (const std::string& part : parts) CHECK_THAT(message, contains(part));
}

}  // namespace conformance
