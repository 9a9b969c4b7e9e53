// The descriptor of a call to cpTune, with its defaults filled in.
#pragma once

#include <span>

#include "tune/plan.hpp"

namespace cp::tune {

struct Job {
  // Fails with INVALID_ARGUMENT or UNSUPPORTED if this cannot be tuned.
  explicit Job(const cp_tune_desc_t& given);

  // A new program of the caller's images, options and policies, with these variants.
  Program build(std::vector<BuildOptions::Variant> variants) const;

  Plan plan;
  const cp_tune_tolerance_t* tolerance;  // Null without one.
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
  void plan_kernels();

  bool imports_ = false;
};

}  // namespace cp::tune
