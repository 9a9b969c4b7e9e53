// The operands of some kernels, the policies to try on each, and the lines that a candidate stands for.
#pragma once

#include "tune/plan.hpp"
#include "tune/search.hpp"

namespace cp::tune {

class Space {
 public:
  // `kernels` are places among the plan's.
  Space(const Plan& plan, const std::vector<size_t>& kernels);

  const Choices& choices() const { return choices_; }
  // Whether some operand can take a choice of the caller's.
  bool offers(const std::string& choice) const;
  // "stream".
  std::string policy(uint32_t choice) const;
  Lines lines(const Candidate& candidate) const;

 private:
  struct Operand {
    size_t kernel;
    std::string path;
    std::string name;
  };
  uint32_t number_of(const std::string& policy);

  const Plan& plan_;
  std::vector<Operand> operands_;
  Strings policies_{"none"};
  Choices choices_;
};

}  // namespace cp::tune
