#include "targets/amd/target.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"

namespace cp::amd {

void require_known_target(const std::string& name) {
  constexpr std::array known{"gfx908",  "gfx90a",  "gfx942",  "gfx950",  "gfx1030", "gfx1100", "gfx1101",
                             "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201"};
  if (std::ranges::find(known, name) == known.end())
    fail(CP_RESULT_ERROR_NOT_FOUND, "its targets are ", join(known));
}

std::string processor_of(std::string_view target_id) {
  target_id.remove_prefix(std::min(target_id.find("gfx"), target_id.size()));
  return std::string(target_id.substr(0, target_id.find(':')));
}

bool runs_on(std::string_view built, std::string_view device) {
  if (built == "gfx9-generic")
    return is_one_of(device, {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"});
  if (built == "gfx9-4-generic") return is_one_of(device, {"gfx942", "gfx950"});
  if (built == "gfx10-1-generic") return device.starts_with("gfx101");
  if (built == "gfx10-3-generic") return device.starts_with("gfx103");
  if (built == "gfx11-generic") return device.starts_with("gfx110") || device.starts_with("gfx115");
  if (built == "gfx12-generic") return device.starts_with("gfx120");
  return built == device;
}

}  // namespace cp::amd
