// Tells which array a kernel's pointer leads into. Arrays with different names count as different memory.
#pragma once

#include "ir/llvm/flow.hpp"

namespace cp::spirv {

// An array is named by its variable or parameter. A thread's own variables are left out.
class Arrays {
 public:
  static constexpr const char* unknown = "unknown";  // What a pointer from memory or from a call leads into.

  Arrays(const llvm::Function& kernel, const llvm::Module& module);

  std::set<std::string> of(const std::string& pointer) const;
  bool is_shared(const std::string& array) const { return array == dynamic || shared_.contains(array); }

 private:
  static constexpr const char* dynamic = "dynamic";  // All arrays of dynamic shared memory are this one.

  llvm::Definitions definitions_;
  std::map<std::string, std::string, std::less<>> shared_;
};

}  // namespace cp::spirv
