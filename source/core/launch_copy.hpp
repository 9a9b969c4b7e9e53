// A launch that owns all that its descriptor points at.
#pragma once

#include "core/program.hpp"

namespace cp::core {

class LaunchCopy {
 public:
  // The launch has been checked.
  LaunchCopy(Function& function, const cp_launch_desc_t& desc);
  LaunchCopy(const LaunchCopy&) = delete;
  LaunchCopy& operator=(const LaunchCopy&) = delete;

  Function& function() const { return function_; }
  const cp_launch_desc_t& desc() const { return desc_; }

 private:
  void* keep(const void* bytes, size_t size);

  Ref<Program> program_;
  Function& function_;
  cp_launch_desc_t desc_;
  std::vector<const void*> arguments_;
  std::vector<std::vector<std::max_align_t>> kept_;
};

}  // namespace cp::core
