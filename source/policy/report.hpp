// What a lowering found and did.
#pragma once

#include <cp/cp.h>

#include <string>
#include <vector>

namespace cp::policy {

// One access that a policy reached, or may have.
struct Entry {
  std::string kernel;  // Its symbol.
  std::string variant;
  std::string operand;  // The path, with the parameter's name if the rule used that.
  cp_access_kind_t kind = CP_ACCESS_KIND_LOAD;
  cp_outcome_t outcome = CP_OUTCOME_APPLIED;
  cp_access_flags_t requested = 0;
  cp_access_flags_t applied = 0;
  std::string location;  // "unit:line" in the code that was lowered.
  std::string before;    // The instruction as written.
  std::string after;     // What it became; empty if it was left.
  std::string reason;    // Why it was left or approximated.
};

struct Report {
  std::vector<Entry> entries;
  std::vector<std::string> unmatched;  // Optional rules that were passed over: "source: rule".
};

// Something that a policy can name.
struct Operand {
  std::string kernel;  // Its symbol.
  std::string path;    // By position, or "@variable...".
  std::string name;    // The same path by the parameter's name; empty if it has none.
  uint32_t loads = 0;
  uint32_t stores = 0;
  uint32_t atomics = 0;
  uint32_t shared = 0;  // How many of those may also be another operand's, or could not be traced.
};

// How many accesses that may be global have how many origins, counted once for each calling context.
struct Census {
  size_t one = 0;
  size_t several = 0;
  size_t none = 0;  // Untraceable, wholly or in part.
};

// "load", "applied" and so on.
const char* to_string(cp_access_kind_t kind);
const char* to_string(cp_outcome_t outcome);

// The report for people: grouped by kernel and operand, one line an access.
std::string to_string(const Report& report);

}  // namespace cp::policy
