// Loads and times sets of policies through a runner, in the ways that the search and the proof share.
#pragma once

#include <memory>
#include <random>
#include <set>

#include "tune/plan.hpp"
#include "tune/runner.hpp"

namespace cp::tune {

// One loaded copy of some code. It is unloaded when the last holder of `handle` lets go.
struct Copy {
  cp_candidate_state_t state = CP_CANDIDATE_STATE_TIMED;
  uint64_t hash = 0;
  std::shared_ptr<void> handle;
};

class Bench {
 public:
  // Loads plain code once, which gives the runner the outputs to compare with.
  Bench(const Plan& plan, Runner& runner);

  std::vector<Copy> load(const std::vector<Lines>& codes);
  // Loads each of `additions` on top of `base`. One that is refused gets best_effort and a second try.
  std::vector<Copy> admit(const Lines& base, std::vector<Lines>& additions);
  // One sample for each, in this order.
  std::vector<double> time(const std::vector<const Copy*>& turns, bool cold = false);
  // The seconds of a fresh copy of each, loaded and timed in shuffled order. Nothing if one is unfit to run.
  std::optional<std::vector<double>> time_afresh(const std::vector<Lines>& codes, bool cold = false);

  void show(const char* stage, size_t done, size_t total, double speedup);
  double now() const { return runner_.now(); }
  // A search that leaves the proof to another timer has a quick one, though each call of it may cost much.
  bool has_quick_timer() const { return plan_.flags & CP_TUNE_SEARCH_ONLY; }

 private:
  const Plan& plan_;
  Runner& runner_;
  std::set<std::string> checked_;  // The policies that have loaded and given right outputs.
  std::mt19937 random_;
};

}  // namespace cp::tune
