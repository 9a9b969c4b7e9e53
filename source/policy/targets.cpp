#include "policy/targets.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace cp::policy {
namespace {

// A policy may be for a machine whose adapter is not installed here, so the adapters are not asked.
// clang-format off
constexpr std::string_view known_targets[] = {
    "host", "pvc", "pvc-vg", "acm-g10", "bmg-g21", "bmg-g31", "lnl-m",
    "sm_90", "sm_90a", "sm_80", "sm_86", "sm_87", "sm_88", "sm_89", "sm_75", "sm_70", "sm_72", "sm_60", "sm_61",
    "sm_62", "sm_50", "sm_52", "sm_53", "sm_100", "sm_100a", "sm_103", "sm_110", "sm_120", "sm_120a", "sm_121",
    "gfx942", "gfx90a", "gfx950", "gfx908", "gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c", "gfx940",
    "gfx941", "gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201"};

// What people call a device or a backend, and a target that they may mean.
constexpr std::pair<std::string_view, std::string_view> nicknames[] = {
    {"cpu", "host"}, {"cuda", "sm_90"}, {"nvidia", "sm_90"}, {"hopper", "sm_90"}, {"h100", "sm_90"},
    {"h200", "sm_90"}, {"ampere", "sm_80"}, {"a100", "sm_80"}, {"hip", "gfx942"}, {"amd", "gfx942"},
    {"rocm", "gfx942"}, {"mi300", "gfx942"}, {"mi300x", "gfx942"}, {"intel", "pvc"}, {"level_zero", "pvc"},
    {"bmg", "bmg-g21"}, {"battlemage", "bmg-g21"}, {"lnl", "lnl-m"}, {"lunarlake", "lnl-m"}};
// clang-format on

bool is_numbered(std::string_view name, std::string_view prefix, uint64_t first, uint64_t last) {
  const uint64_t number = name.starts_with(prefix) ? parse_number(name.substr(prefix.size())).value_or(0) : 0;
  return number >= first && number <= last && name[prefix.size()] != '0';
}

// The name has the form of a GPU that is newer than the list, of an Intel GPU's PCI id, or of an OpenCL
// device with its driver's version. A file may be read long after it was written, so it may look further
// ahead.
bool is_well_formed(std::string_view name, bool in_file) {
  const bool suffix = name.ends_with('a') || name.ends_with('f');
  return is_numbered(name.substr(0, name.size() - (suffix ? 1 : 0)), "sm_", 100, in_file ? 999 : 199) ||
         is_numbered(name, "gfx", 1000, in_file ? 9999 : 1999) ||
         (name.starts_with("intel-") && name.size() == 10 &&
          name.find_first_not_of("0123456789abcdef", 6) == name.npos) ||
         (std::ranges::count(name, '-') >= 3 && std::ranges::any_of(name, is_digit));
}

std::string hint_for(const std::string& name, std::vector<std::string> targets) {
  for (const auto& [nickname, target] : nicknames)
    if (name == nickname) return cat("; did you mean '", target, "'?");
  targets.insert(targets.end(), std::begin(known_targets), std::end(known_targets));
  return suggestion(name.starts_with("compute_") ? "sm" + name.substr(7) : name, targets);
}

}  // namespace

void require_real_target(const Rule& rule, const std::vector<std::string>& present) {
  const std::string& name = rule.target;
  if (name.empty() || std::ranges::count(present, name) || std::ranges::count(known_targets, name) ||
      is_well_formed(name, rule.optional))
    return;
  const std::string hint = hint_for(name, present);
  // A file serves many machines, and a name that is like none here may be a third party's adapter's.
  if (hint.empty() && rule.optional) return;
  fail(CP_RESULT_ERROR_INVALID_POLICY, rule.source, ": '", name, "' is no target",
       hint.empty() ? cat("; this build is for ", join(present), ". Quote a kernel name that has spaces")
                    : hint);
}

}  // namespace cp::policy
