#include "targets/amd/target.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"

namespace cp::amd {
namespace {

constexpr std::string_view triple = "amdgcn-amd-amdhsa--";  // rocminfo prints it before the target.
constexpr std::array mode_names{"sramecc", "xnack"};

// What follows the processor, such as "xnack-".
std::vector<std::string_view> settings_in(std::string_view name) {
  const size_t colon = name.find(':');
  return colon == name.npos ? std::vector<std::string_view>() : split(name.substr(colon + 1), ':');
}

bool has_setting(std::string_view name, std::string_view setting) {
  return std::ranges::count(settings_in(name), setting) != 0;
}

bool processor_runs_on(std::string_view built, std::string_view device) {
  if (built == "gfx9-generic")
    return is_one_of(device, {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"});
  if (built == "gfx9-4-generic") return is_one_of(device, {"gfx942", "gfx950"});
  if (built == "gfx10-1-generic") return device.starts_with("gfx101");
  if (built == "gfx10-3-generic") return device.starts_with("gfx103");
  if (built == "gfx11-generic") return device.starts_with("gfx110") || device.starts_with("gfx115");
  if (built == "gfx12-generic") return device.starts_with("gfx120");
  return built == device;
}

}  // namespace

std::string known_target(const std::string& name) {
  constexpr std::array known{"gfx908",  "gfx90a",  "gfx942",  "gfx950",  "gfx1030", "gfx1100", "gfx1101",
                             "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201"};
  const std::string given = name.substr(name.starts_with(triple) ? triple.size() : 0);
  const std::string processor = given.substr(0, given.find(':'));
  if (std::ranges::find(known, processor) == known.end())
    fail(CP_RESULT_ERROR_NOT_FOUND, "its targets are ", join(known));
  if (given != processor && !processor.starts_with("gfx9"))
    fail(CP_RESULT_ERROR_NOT_FOUND, processor, " has no modes; leave out '", given.substr(processor.size()),
         "'");
  std::string target = target_in(given);
  if (settings_in(target).size() != settings_in(given).size())
    fail(CP_RESULT_ERROR_NOT_FOUND, processor,
         " takes :sramecc and :xnack, each at most once and with + or -");
  return target;
}

std::string target_in(std::string_view name) {
  std::string target = processor_of(name);
  for (const char* mode : mode_names) {
    const bool on = has_setting(name, cat(mode, '+'));
    if (on || has_setting(name, cat(mode, '-'))) target += cat(':', mode, on ? '+' : '-');
  }
  return target;
}

std::string processor_of(std::string_view name) {
  name.remove_prefix(std::min(name.find("gfx"), name.size()));
  return std::string(name.substr(0, name.find(':')));
}

unsigned generation_of(std::string_view processor) {
  return parse_number(processor.substr(3, processor.size() - 5)).value_or(0);
}

bool runs_on(std::string_view built, std::string_view device) {
  for (const char* mode : mode_names) {
    const std::string on = cat(mode, '+');
    const std::string off = cat(mode, '-');
    if ((has_setting(built, on) && has_setting(device, off)) ||
        (has_setting(built, off) && has_setting(device, on)))
      return false;
  }
  return processor_runs_on(processor_of(built), processor_of(device));
}

bool confirms(std::string_view name, std::string_view target) {
  return name.substr(0, name.find(':')) == processor_of(target) &&
         std::ranges::all_of(settings_in(name),
                             [&](std::string_view each) { return has_setting(target, each); });
}

}  // namespace cp::amd
