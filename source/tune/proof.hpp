// The last stage of every tuning: whether a set of policies really gains, and how much.
//
// Two loads of the same code can differ in speed for as long as they stay loaded, so more samples of one load
// prove nothing. Each round here loads everything afresh and counts as one observation. The rounds that
// choose lines are never those that give the figure, which would flatter the choice.
#pragma once

#include "tune/bench.hpp"

namespace cp::tune {

struct Proof {
  enum class Result {
    untried,    // There were no lines, or no proof was asked for.
    unfit,      // The lines did not load together, or gave wrong outputs.
    no_gain,    // None beyond the noise and the least asked for.
    only_warm,  // None from a cold cache, where the plan asks for one.
    proved,
  };
  Result result = Result::untried;
  Lines lines;  // What was timed against plain code.
  Lines dropped;
  cp_tune_ratio_t gain{};
  cp_tune_ratio_t control{};
  cp_tune_ratio_t cold{};
  double speedup = 1;  // What may be claimed.
  size_t loads = 0;
};

// `expected` is the gain that progress shows until one is measured. After `deadline`, on the bench's clock,
// each step takes its least number of rounds.
Proof prove(const Plan& plan, Bench& bench, const Lines& lines, double expected, double deadline);

}  // namespace cp::tune
