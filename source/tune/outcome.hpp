// What a search found, as the C API hands it out.
#pragma once

#include "tune/device_trials.hpp"

struct cp_tuning_s {
  cp_tuning_s(const cp::tune::Job& job, const cp::tune::Space& space, const cp::tune::DeviceTrials& trials,
              const cp::tune::Verdict& verdict, double seconds);
  cp_tuning_s(const cp_tuning_s&) = delete;
  cp_tuning_s& operator=(const cp_tuning_s&) = delete;

  cp_tuning_info_t info{};

 private:
  const char* keep(std::string text) { return strings_.emplace_back(std::move(text)).c_str(); }

  std::deque<std::string> strings_;
  std::vector<cp_tune_candidate_t> candidates_;
};
