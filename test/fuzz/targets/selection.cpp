// The input is CP_ADAPTER.
#include "loader/selection.hpp"

#include <optional>

#include "target.hpp"

namespace cp::fuzz {

bool feed(std::string_view input) {
  const std::vector<std::string> installed = {"cuda", "host", "mine", "opencl"};
  std::optional<loader::Selection> selection;
  if (!accepts([&] { selection.emplace(input, installed); })) return false;
  for (const loader::Selection::Term& term : selection->wanted())
    require(is_one_of(term.adapter, {"cuda", "host", "mine", "opencl"}), "what is wanted is installed");
  for (const std::string& adapter : installed) {
    require(!selection->selects(adapter) || selection->wanted().empty() || selection->names(adapter),
            "only what is named is selected");
    for (const uint32_t device : {0U, 1U, UINT32_MAX}) {
      require(!selection->selects(adapter, device) || selection->selects(adapter),
              "a selected device's adapter is selected");
    }
  }
  return true;
}

}  // namespace cp::fuzz
