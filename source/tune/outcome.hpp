// What a tuning found, as the C API hands it out.
#pragma once

#include <deque>

#include "tune/findings.hpp"

struct cp_tuning_s {
  cp_tuning_s(const cp::tune::Plan& plan, const cp::tune::Findings& findings);
  cp_tuning_s(const cp_tuning_s&) = delete;
  cp_tuning_s& operator=(const cp_tuning_s&) = delete;

  cp_tuning_info_t info{};
  cp_tuning_verdict_t verdict{};

 private:
  const char* keep(std::string text) { return strings_.emplace_back(std::move(text)).c_str(); }

  std::deque<std::string> strings_;
  std::vector<cp_tune_candidate_t> candidates_;
  std::vector<cp_tune_kernel_verdict_t> kernels_;
};
