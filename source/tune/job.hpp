// A caller's descriptor with its defaults filled in.
#pragma once

#include <cp/tune.h>

#include <cp/cp.hpp>
#include <span>

namespace cp::tune {

// Another reference to the caller's handle.
template <class Wrapper, class Handle>
Wrapper retained(Handle handle, cp_result_t (*retain)(Handle)) {
  check(retain(handle));
  return Wrapper(handle);
}

struct Job {
  // Fails with INVALID_ARGUMENT or UNSUPPORTED if this cannot be tuned.
  explicit Job(const cp_tune_desc_t& given);

  // A new program of the caller's images, options and policies, with these variants.
  Program build(std::vector<BuildOptions::Variant> variants) const;

  cp_tune_desc_t desc;
  std::span<const cp_tune_step_t> steps;
  std::span<const cp_tune_range_t> ranges;
  Context context;
  Device device;
  Queue queue;
  Program plain;  // A scratch program that never runs.
  Program home;   // The one whose variables trials start from: the caller's, or else `plain`.
  std::vector<cp_kernel_info_t> kernels;  // One for each step.

 private:
  bool imports_ = false;
};

}  // namespace cp::tune
