// Giving specialization constants their values.
#pragma once

#include <map>
#include <set>

#include "build/toolchain.hpp"

namespace cp::spirv {

class Specializer {
 public:
  explicit Specializer(const std::vector<build::Constant>& constants);

  // Returns the module with the values as its defaults, so that every driver and offline compiler honours
  // them, and it can be specialised again. Fails with INVALID_ARGUMENT if a size is wrong.
  std::string apply(const std::string& module, const std::string& name);

  // Fails with NOT_FOUND if a constant was in none of the modules.
  void require_all_found() const;

 private:
  std::map<uint32_t, std::string> values_;
  std::set<uint32_t> found_;
};

}  // namespace cp::spirv
