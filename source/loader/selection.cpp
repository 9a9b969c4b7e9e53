#include "loader/selection.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"

namespace cp::loader {
namespace {

// These are spelt right even where they are not installed.
constexpr std::array<std::string_view, 5> standard = {"cuda", "hip", "level_zero", "opencl", "host"};

void require_known(const std::string& name, bool excluded, const std::vector<std::string>& installed) {
  if (std::ranges::count(installed, name)) return;
  const std::string valid =
      installed.empty() ? "no adapter is installed" : "the adapters here are " + join(installed);
  if (!std::ranges::count(standard, name)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "CP_ADAPTER names '", name, "', but ", valid,
         name.find(',') != std::string::npos ? "; part adapters with ';'" : suggestion(name, installed));
  }
  if (!excluded) {
    fail(CP_RESULT_ERROR_UNAVAILABLE, "CP_ADAPTER names '", name, "', but libcp_adapter_", name,
         ".so is neither beside the loader nor on CP_ADAPTER_PATH; ", valid);
  }
}

std::vector<uint32_t> parse_devices(std::string_view list, std::string_view term) {
  std::vector<uint32_t> devices;
  for (const std::string_view piece : split(list, ',')) {
    const auto number = parse_number(trim(piece));
    if (!number || *number > UINT32_MAX) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "CP_ADAPTER has '", term, "', where '", trim(piece),
           "' is not a device number; write it like cuda:0,1;host");
    }
    devices.push_back(static_cast<uint32_t>(*number));
  }
  return devices;
}

}  // namespace

bool Selection::Term::covers(uint32_t device) const {
  return devices.empty() || std::ranges::count(devices, device);
}

Selection::Selection(std::string_view text, const std::vector<std::string>& installed) {
  for (const std::string_view piece : split(text, ';')) {
    const std::string_view whole = trim(piece);
    if (whole.empty()) continue;
    const bool excluded = whole.starts_with('!');
    const std::string_view rest = whole.substr(excluded ? 1 : 0);
    const size_t colon = rest.find(':');
    Term term{lower_case(trim(rest.substr(0, colon))), {}};
    require_known(term.adapter, excluded, installed);
    if (colon != std::string_view::npos) term.devices = parse_devices(rest.substr(colon + 1), whole);
    (excluded ? excluded_ : wanted_).push_back(std::move(term));
  }
}

bool Selection::names(std::string_view adapter) const {
  return std::ranges::any_of(wanted_, [&](const Term& term) { return term.adapter == adapter; });
}

bool Selection::selects(std::string_view adapter) const {
  const auto removes_all = [&](const Term& term) { return term.adapter == adapter && term.devices.empty(); };
  return (wanted_.empty() || names(adapter)) && std::ranges::none_of(excluded_, removes_all);
}

bool Selection::selects(std::string_view adapter, uint32_t device) const {
  const auto covers = [&](const Term& term) { return term.adapter == adapter && term.covers(device); };
  return (wanted_.empty() || std::ranges::any_of(wanted_, covers)) && std::ranges::none_of(excluded_, covers);
}

}  // namespace cp::loader
