// Refusals, and the line that reports a broken rule.
#include "stand_in/rules.hpp"

#include <cstdio>

namespace stand_in {

void expect(bool condition, int otherwise) {
  if (!condition) throw Refusal{otherwise};
}

void rule(bool kept, int otherwise, std::string_view text) {
  if (!kept)
    std::fprintf(stderr, "%s rule broken: %.*s\n", api_name, static_cast<int>(text.size()), text.data());
  expect(kept, otherwise);
}

int result_of(const std::function<void()>& body) {
  try {
    body();
    return 0;
  } catch (const Refusal& refusal) {
    return refusal.result;
  }
}

}  // namespace stand_in
