#include "build/parameter_names.hpp"

#include <algorithm>
#include <optional>

#include "build/kernel_definitions.hpp"
#include "policy/syntax/names.hpp"

namespace cp::build {
namespace {

// `name` is the kernel's, as in "ns::gemm<float>".
bool may_define(const KernelDefinition& definition, const std::string& name, const Signature& kernel) {
  const size_t listed = definition.parameters.size();
  if (definition.open_ended ? listed > kernel.parameters : listed != kernel.parameters) return false;
  if (definition.is_template && !name.ends_with('>')) return false;
  const auto is_in_name = [&](const std::string& space) { return name.find(space + "::") != name.npos; };
  // A symbol of extern "C" does not show its namespace.
  return name == kernel.symbol || std::ranges::all_of(definition.scope, is_in_name);
}

// The names on which all definitions that could be the kernel's agree.
std::optional<Strings> names_of(const Signature& kernel, const KernelDefinitions& definitions) {
  const std::string name = policy::display_name(kernel.symbol);
  const std::string_view bare = bare_name(name);
  const bool may_be_made = std::ranges::any_of(
      definitions.fragments, [&](const std::string& word) { return bare.find(word) != bare.npos; });
  std::optional<Strings> agreed;
  bool named = false;
  for (const KernelDefinition& definition : definitions.all) {
    if (definition.name.empty() ? !may_be_made : definition.name != bare) continue;
    if (!may_define(definition, name, kernel)) continue;
    named |= !definition.name.empty();
    Strings own = definition.parameters;
    own.resize(kernel.parameters);
    if (!agreed) agreed = own;
    for (size_t i = 0; i < kernel.parameters; ++i) {
      if ((*agreed)[i] != own[i]) (*agreed)[i].clear();
    }
  }
  return named && !std::ranges::all_of(*agreed, &std::string::empty) ? agreed : std::nullopt;
}

}  // namespace

std::vector<Unit::ParameterNames> find_parameter_names(const Unit& source,
                                                       const std::vector<Signature>& kernels) {
  std::vector<Unit::ParameterNames> found;
  if (kernels.empty()) return found;
  const KernelDefinitions definitions = find_kernel_definitions(source);
  for (const Signature& kernel : kernels) {
    if (auto names = names_of(kernel, definitions)) found.push_back({kernel.symbol, std::move(*names)});
  }
  return found;
}

}  // namespace cp::build
