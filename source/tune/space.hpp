// The operands of a job's kernels, the policies to try on each, and how a candidate is written.
#pragma once

#include "tune/job.hpp"
#include "tune/search.hpp"

namespace cp::tune {

class Space {
 public:
  explicit Space(const Job& job);

  const Choices& choices() const { return choices_; }
  size_t kernel_count() const { return kernel_count_; }

  // As a build takes them. With `lenient`, the build is never refused.
  std::vector<std::string> policies(const Candidate& candidate, bool lenient) const;
  // For people: "w=stream y=stream".
  std::string label(const Candidate& candidate) const;
  bool changes(const Candidate& candidate, std::string_view symbol) const;
  // Fails with UNSUPPORTED if the report shows that a caller's choice asks for what the device never does.
  void require_supported(const Candidate& candidate, const cp_report_entry_t& entry) const;

 private:
  struct Operand {
    std::string symbol;
    std::string path;
    std::string label;
  };
  uint32_t number_of(const std::string& policy);

  std::vector<Operand> operands_;
  std::vector<std::string> policies_{"none"};
  Choices choices_;
  size_t kernel_count_;
  cp_access_flags_t supported_;
};

}  // namespace cp::tune
