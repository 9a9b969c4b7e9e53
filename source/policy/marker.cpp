#include "policy/marker.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "support/text.hpp"

namespace cp::policy {
namespace {

constexpr std::string_view stem = "needs_libcp_for_policy";

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

cp_access_flags_t flags_in(std::string_view digits) {
  const uint64_t number = parse_number(digits).value_or(0);
  return number <= UINT32_MAX && requests(number) ? number : 0;
}

}  // namespace

bool may_be_marked(std::string_view code) {
  return !code.empty() && memmem(code.data(), code.size(), stem.data(), stem.size()) != nullptr;
}

cp_access_flags_t flags_of_ptx_marker(std::string_view symbol) {
  return take(symbol, stem) && take(symbol, "_") ? flags_in(symbol) : 0;
}

// The mangled name has the template's arguments: the flags, and then the type of the value.
std::optional<Marker> marker_of(std::string_view symbol) {
  static constexpr std::array<std::pair<std::string_view, uint32_t>, 6> types{
      {{"EhE", 1}, {"EtE", 2}, {"EjE", 4}, {"EmE", 8}, {"EyE", 8}, {"EDv4_jE", 16}}};
  const bool loads = take(symbol, "_Z30cp_load_");
  if ((!loads && !take(symbol, "_Z31cp_store_")) || !take(symbol, stem) || !take(symbol, "ILj")) return {};
  const size_t end = std::min(symbol.find('E'), symbol.size());
  const cp_access_flags_t flags = flags_in(symbol.substr(0, end));
  for (const auto& [type, bytes] : types)
    if (flags && symbol.substr(end).starts_with(type))
      return Marker{loads ? CP_ACCESS_KIND_LOAD : CP_ACCESS_KIND_STORE, flags, bytes};
  return {};
}

}  // namespace cp::policy
