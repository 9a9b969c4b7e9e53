// NVIDIA's target names, and what runs where.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cp::nvidia {

struct Target {
  unsigned number = 0;  // 90
  char suffix = 0;      // 'a' for this chip alone, 'f' for its family, or none.

  // sm_90a or compute_90a.
  static std::optional<Target> parse(std::string_view name);
  std::string name() const;
  bool operator==(const Target&) const = default;
};

// Fails with NOT_FOUND unless the toolkit can build for it.
void require_known_target(const std::string& name);

// The target to assemble PTX for, so that it runs on `device`. Nothing if there is none.
std::optional<Target> target_for_ptx(Target ptx, Target device);

bool binary_runs_on(Target binary, Target device);

}  // namespace cp::nvidia
