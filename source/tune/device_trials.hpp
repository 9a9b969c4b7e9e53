// Builds, checks and times candidates on a device.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <set>

#include "tune/guard.hpp"
#include "tune/space.hpp"

namespace cp::tune {

class DeviceTrials final : public Trials {
 public:
  using Clock = std::chrono::steady_clock;

  DeviceTrials(const Job& job, const Space& space, Clock::time_point start);

  std::vector<cp_candidate_state_t> admit(const std::vector<Candidate>& candidates) override;
  double time(const Candidate& candidate) override;
  bool out_of_time() const override;
  void show(const cp_tune_progress_t& progress) override;

  // An admitted candidate's, with best_effort only if it needs that.
  std::vector<std::string> policies(const Candidate& candidate) const;
  // Leaves the caller's data and the cache as they were. Call it after a failure too.
  void finish();

 private:
  struct Scratch {
    Program program;
    Guard::Instances instances;
  };
  struct Built {
    const Scratch* scratch = nullptr;
    std::vector<Kernel> kernels;
    std::vector<cp_kernel_handle_t> handles;
    std::string code;  // What sets its code apart from the images'.
    bool lenient = false;
  };

  void build(const std::vector<Candidate>& candidates);
  void take(const Candidate& candidate, const Scratch& scratch, const std::string& variant,
            const std::vector<cp_report_entry_t>& report);
  void run_reference(const Built& built);
  bool is_right(const Built& built);
  bool judge(const Built& built, bool reference);
  void reset(const Built& built, bool reference = false);
  void run(const Built& built, bool reference = false);
  void release_cache();
  cp_tune_trial_t trial(const Built& built, bool reference) const;

  const Job& job_;
  const Space& space_;
  Clock::time_point start_;
  Guard guard_;
  std::deque<Scratch> scratches_;
  std::map<Candidate, Built> built_;
  std::set<std::string> codes_;
  const Built* last_ = nullptr;  // That ran.
  size_t runs_per_sample_ = 1;
};

}  // namespace cp::tune
