// Tells a policy line for another target from one whose target is misspelt.
#pragma once

#include "policy/syntax/rule.hpp"

namespace cp::policy {

// Fails with INVALID_POLICY and a suggestion if the rule's target is not real. Those in `present`, the
// targets of the devices at hand, always are.
void require_real_target(const Rule& rule, const std::vector<std::string>& present);

}  // namespace cp::policy
