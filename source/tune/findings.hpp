// One whole tuning: which kernels are searched and for how long, and then the proof.
#pragma once

#include "tune/proof.hpp"

namespace cp::tune {

struct Findings {
  struct Candidate {
    Lines lines;
    cp_candidate_state_t state;
    double seconds;
    double speedup;
  };
  // Of one kernel, or of all those that were searched together.
  struct Search {
    std::vector<size_t> kernels;
    std::vector<Candidate> ranking;  // The timed ones first, the fastest first.
    Lines best;
    double speedup = 1;
  };

  // What the caller is to use.
  Lines winner(const Plan& plan) const;

  std::vector<Search> searches;
  size_t too_small = 0;    // How many kernels were passed over for their share.
  size_t too_late = 0;     // And how many because time had run out.
  bool cut_short = false;  // Time ran out in a search.
  Proof proof;
  double seconds = 0;
};

// The plan's time counts from `start`, on the runner's clock.
Findings find_and_prove(const Plan& plan, Runner& runner, double start);

}  // namespace cp::tune
