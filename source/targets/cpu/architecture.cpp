#include "targets/cpu/architecture.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"

namespace cp::cpu {
namespace {

#ifdef __x86_64__
constexpr std::array<std::string_view, 4> family{"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};

size_t native_index() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return 3;
  if (__builtin_cpu_supports("x86-64-v3")) return 2;
  return __builtin_cpu_supports("x86-64-v2") ? 1 : 0;
}
#else
constexpr std::array<std::string_view, 1> family{"armv8-a"};

size_t native_index() { return 0; }
#endif

size_t index_of(std::string_view architecture) {
  return std::ranges::find(family, architecture) - family.begin();
}

}  // namespace

std::string native_architecture() { return std::string(family[native_index()]); }

bool runs_here(std::string_view architecture) { return index_of(architecture) <= native_index(); }

void check_known(std::string_view architecture) {
  if (index_of(architecture) == family.size()) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the host builds for ", join(family), ", not for '", architecture, "'");
  }
}

int x86_level(std::string_view architecture) {
  const size_t index = index_of(architecture);
  return architecture.starts_with("x86-64") && index < family.size() ? static_cast<int>(index) + 1 : 0;
}

}  // namespace cp::cpu
