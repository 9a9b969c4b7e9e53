// Gives the tuner its samples from runs of a program.
#pragma once

#include "tools/program/runs.hpp"

namespace cp::tools {

// One call of cpTuneWork. Loading only notes a candidate. The first time that it is to be timed, the program
// is run with it and with all others that are new, and later samples come from that run too.
class Trials {
 public:
  // One of `kernels` for each of the work's.
  Trials(Runs& runs, std::vector<KernelUse> kernels) : runs_(runs), kernels_(std::move(kernels)) {}

  // Fills in the callbacks of `work`, and tunes it. Throws what a run throws.
  Tuning tune(cp_tune_work_t work);

 private:
  struct Loaded {
    Candidate candidate;
    std::vector<double> samples;
    size_t given = 0;
    size_t order;  // Of loading.
  };

  void load(std::span<cp_tune_code_t> codes);
  void time(std::span<void* const> handles, double* seconds);
  void show(const cp_tune_progress_t& progress);
  template <class Body>
  static cp_result_t guarded(void* data, Body body);

  Runs& runs_;
  std::vector<KernelUse> kernels_;
  std::deque<Loaded> loaded_;
  bool searching_ = false;
  size_t runs_shown_ = 0;
  std::exception_ptr failure_;
};

}  // namespace cp::tools
