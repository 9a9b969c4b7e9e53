// The search over policies, and the statistics that decide it. It knows no device.
#pragma once

#include <cp/tune.h>

#include <vector>

namespace cp::tune {

// A choice for each operand. Choice 0 leaves the operand as written.
using Candidate = std::vector<uint32_t>;

// For each operand, what it can take besides 0. A number means the same policy for every operand.
using Choices = std::vector<std::vector<uint32_t>>;

class Trials {
 public:
  virtual ~Trials() = default;

  // Builds and checks new candidates, in order: of those with one code, the first is the one to be timed.
  // The very first candidate is the default.
  virtual std::vector<cp_candidate_state_t> admit(const std::vector<Candidate>& candidates) = 0;
  // One sample of the seconds that a run takes.
  virtual double time(const Candidate& candidate) = 0;
  virtual bool out_of_time() const = 0;
  virtual void show(const cp_tune_progress_t& progress) = 0;
};

struct Score {
  Candidate candidate;
  cp_candidate_state_t state = CP_CANDIDATE_STATE_TIMED;
  double seconds = 0;
  double speedup = 0;
};

struct Verdict {
  std::vector<Score> ranking;  // The timed ones first, the fastest first.
  Candidate winner;            // The default, unless a fresh round confirmed a gain.
  double speedup = 1;
  bool cut_short = false;  // Time ran out before the search did.
};

// Fails with INVALID_ARGUMENT if an exhaustive search would be too large.
Verdict search(const Choices& choices, Trials& trials, double min_gain, bool exhaustive);

}  // namespace cp::tune
