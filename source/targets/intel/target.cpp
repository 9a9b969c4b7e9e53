#include "targets/intel/target.hpp"

#include <algorithm>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"

namespace cp::intel {
namespace {

constexpr std::string_view by_id = "intel-";

// A chip, and a range of its PCI device ids.
struct Chip {
  std::string_view target;
  uint32_t first_id;
  uint32_t last_id;
  bool also_by_id = false;  // Bundles and policy files of earlier releases name it by those ids.
};
constexpr Chip chips[] = {
    {"pvc", 0x0bd5, 0x0bdb},           {"pvc", 0x0b69, 0x0b69},           {"pvc", 0x0b6e, 0x0b6e},
    {"pvc-vg", 0x0bd4, 0x0bd4},        {"acm-g10", 0x5690, 0x5692},       {"acm-g10", 0x56a0, 0x56a2},
    {"acm-g10", 0x56c0, 0x56c0},       {"bmg-g21", 0xe202, 0xe202, true}, {"bmg-g21", 0xe209, 0xe209, true},
    {"bmg-g21", 0xe20b, 0xe20d, true}, {"bmg-g21", 0xe210, 0xe212, true}, {"bmg-g21", 0xe215, 0xe216, true},
    {"bmg-g31", 0xe220, 0xe223, true}, {"lnl-m", 0x6420, 0x6420, true},   {"lnl-m", 0x64a0, 0x64a0, true},
    {"lnl-m", 0x64b0, 0x64b0, true}};

std::string name_by_id(uint32_t device_id) { return cat(by_id, hex(0x10000 | device_id).substr(3)); }

std::optional<uint32_t> id_in(const std::string& target) {
  if (!target.starts_with(by_id) || target.size() != by_id.size() + 4 ||
      target.find_first_not_of("0123456789abcdef", by_id.size()) != std::string::npos)
    return std::nullopt;
  return std::stoul(target.substr(by_id.size()), nullptr, 16);
}

}  // namespace

std::string target_of(uint32_t device_id) {
  for (const Chip& chip : chips)
    if (device_id >= chip.first_id && device_id <= chip.last_id) return std::string(chip.target);
  return name_by_id(device_id);
}

std::string chip_of(const std::string& target) {
  const std::optional<uint32_t> id = id_in(target);
  return id ? target_of(*id) : target;
}

std::vector<std::string> names_of(const std::string& target) {
  const std::string own = chip_of(target);
  std::vector<std::string> names{own};
  if (own == "pvc-vg") names.emplace_back("pvc");
  for (const Chip& chip : chips) {
    if (chip.target != own || !chip.also_by_id) continue;
    for (uint32_t id = chip.first_id; id <= chip.last_id; ++id) names.push_back(name_by_id(id));
  }
  return names;
}

void require_offline_target(const std::string& target) {
  if (!id_in(target) && !std::ranges::count(chips, target, &Chip::target)) {
    fail(CP_RESULT_ERROR_NOT_FOUND,
         "its targets are pvc, pvc-vg, acm-g10, bmg-g21, bmg-g31, lnl-m, and intel- with a PCI device id, "
         "such as intel-56a5");
  }
  if (!std::ranges::count(names_of(target), target))
    fail(CP_RESULT_ERROR_NOT_FOUND, "that device's target is ", chip_of(target));
}

bool is_ponte_vecchio(const std::string& target) { return target.starts_with("pvc"); }

std::string device_option(const std::string& target) {
  return target.starts_with(by_id) ? "0x" + target.substr(by_id.size()) : target;
}

}  // namespace cp::intel
