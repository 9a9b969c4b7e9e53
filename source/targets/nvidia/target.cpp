#include "targets/nvidia/target.hpp"

#include <algorithm>
#include <vector>

#include "support/error.hpp"
#include "targets/nvidia/nvrtc.hpp"

namespace cp::nvidia {

std::optional<Target> Target::parse(std::string_view name) {
  if (!name.starts_with("sm_") && !name.starts_with("compute_")) return std::nullopt;
  name.remove_prefix(name.find('_') + 1);
  const char suffix = name.ends_with('a') || name.ends_with('f') ? name.back() : '\0';
  const auto number = parse_number(name.substr(0, name.size() - (suffix ? 1 : 0)));
  if (!number || *number < 10 || *number > 999) return std::nullopt;
  return Target{static_cast<unsigned>(*number), suffix};
}

std::string Target::name() const { return cat("sm_", number, std::string(suffix ? 1 : 0, suffix)); }

void require_known_target(const std::string& name) {
  const auto target = Target::parse(name);
  // CUDA 13.0's. The compiler is loaded only to ask about others, so that a cached build needs none.
  std::vector<unsigned> numbers = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};
  if (target && !std::ranges::count(numbers, target->number)) {
    if (auto own = nvrtc_targets(); !own.empty()) numbers = std::move(own);
  }
  if (target && target->name() == name && std::ranges::count(numbers, target->number) &&
      target->number >= (target->suffix == 'f'   ? 100
                         : target->suffix == 'a' ? 90
                                                 : 0)) {
    return;
  }
  fail(CP_RESULT_ERROR_NOT_FOUND, "its targets are sm_", join(numbers, ", sm_"),
       ", with the suffix a from sm_90 and f from sm_100");
}

std::optional<Target> target_for_ptx(Target ptx, Target device) {
  const bool fits = ptx.suffix ? binary_runs_on(ptx, device) : ptx.number <= device.number;
  if (!fits) return std::nullopt;
  return Target{device.number, ptx.suffix == 'a' || !device.suffix ? ptx.suffix : device.suffix};
}

bool binary_runs_on(Target binary, Target device) {
  if (binary.suffix == 'a') return binary.number == device.number;
  return binary.number / 10 == device.number / 10 && binary.number <= device.number;
}

}  // namespace cp::nvidia
