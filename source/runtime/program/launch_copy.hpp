// A deep copy of a launch's descriptor and arguments, which a graph keeps in order to replay it.
#pragma once

#include "runtime/program/program.hpp"

namespace cp::runtime {

class LaunchCopy {
 public:
  // `desc` must have been checked.
  LaunchCopy(Program& program, std::shared_ptr<Function> function, const cp_launch_desc_t& desc);
  LaunchCopy(const LaunchCopy&) = delete;
  LaunchCopy& operator=(const LaunchCopy&) = delete;

  void enqueue(Queue& queue) const;

 private:
  void* keep(const void* bytes, size_t size);

  Ref<Program> program_;
  std::shared_ptr<Function> function_;
  cp_launch_desc_t desc_;
  std::vector<const void*> arguments_;
  std::vector<std::vector<std::max_align_t>> kept_;
};

}  // namespace cp::runtime
