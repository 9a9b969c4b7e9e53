// Policies that the source gives to single accesses, with cp_load and cp_store of <cp/kernel.h>.
//
// The compiler leaves a marker for each. A lowering lists it as a flow::Access that has `requested` flags,
// and must write an instruction for it even if it gets no flags, since no other tool accepts a marker.
#pragma once

#include "policy/assignment.hpp"

namespace cp::policy {

class SourcePolicies {
 public:
  // Decides what each marked access of the program becomes. That is the same for every caller.
  explicit SourcePolicies(const Assignment::Setting& setting);

  bool empty() const { return decisions_.empty(); }

  // Reports those that a kernel, or a variant of it, reaches.
  void report(const flow::Analysis& analysis, std::string_view variant);
  // Reports the rest under the names of their own functions, and gives all to every version of their
  // function.
  void finish(std::vector<Body>& bodies);

 private:
  struct Decision {
    Entry entry;
    cp_result_t refusal = CP_RESULT_SUCCESS;
    bool reported = false;

    void refuse(cp_result_t code, std::string_view reason);
  };
  using Place = std::pair<uint32_t, uint32_t>;  // A function, and an index into its accesses.

  Decision decide(uint32_t function, const flow::Access& access) const;
  void record(Decision decision, uint32_t kernel, std::string_view variant);

  const Assignment::Setting& setting_;
  std::map<Place, Decision> decisions_;
};

}  // namespace cp::policy
