#include "policy/report.hpp"

#include <map>
#include <tuple>

#include "policy/syntax/names.hpp"
#include "policy/syntax/rule.hpp"
#include "support/text.hpp"

namespace cp::policy {

const char* to_string(cp_access_kind_t kind) {
  return kind == CP_ACCESS_KIND_LOAD ? "load" : kind == CP_ACCESS_KIND_STORE ? "store" : "atomic";
}

const char* to_string(cp_outcome_t outcome) {
  switch (outcome) {
    case CP_OUTCOME_APPLIED:
      return "applied";
    case CP_OUTCOME_APPROXIMATED:
      return "approximated";
    case CP_OUTCOME_PRESERVED:
      return "preserved";
    case CP_OUTCOME_AMBIGUOUS:
      return "ambiguous";
    case CP_OUTCOME_UNTRACEABLE:
      return "untraceable";
    default:
      return "unsupported";
  }
}

std::string to_string(const Report& report) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, std::vector<const Entry*>> groups;
  for (const Entry& entry : report.entries)
    groups[{entry.kernel, entry.variant, entry.operand}].push_back(&entry);

  std::string text;
  const Entry* previous = nullptr;
  for (const auto& [key, entries] : groups) {
    const Entry& first = *entries.front();
    if (!previous || previous->kernel != first.kernel || previous->variant != first.variant) {
      const auto [variant, blocks] = split_range(first.variant);
      text += cat("kernel ", display_name(first.kernel), variant.empty() ? "" : ", variant ", variant,
                  blocks.limited() ? ", for " + to_string(blocks) : "", '\n');
    }
    previous = &first;
    text += cat("  operand ", first.operand, ": ", entries.size(),
                entries.size() == 1 ? " access\n" : " accesses\n");
    for (const Entry* entry : entries) {
      text += cat("    ", entry->location, ": ", to_string(entry->kind), ' ',
                  flags_to_string(entry->requested), ' ', to_string(entry->outcome));
      if (entry->outcome == CP_OUTCOME_APPROXIMATED) text += cat(" as ", flags_to_string(entry->applied));
      text += cat(": ", entry->after.empty() ? entry->before : entry->after);
      text += entry->reason.empty() ? "\n" : cat("  (", entry->reason, ")\n");
    }
  }
  for (const std::string& rule : report.unmatched) text += cat("passed over ", rule, '\n');
  return text;
}

}  // namespace cp::policy
