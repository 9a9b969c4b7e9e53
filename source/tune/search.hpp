// The search over policies. It knows no device, and what it finds is a proposal for the proof.
#pragma once

#include <cp/tune.h>

#include <limits>
#include <optional>
#include <vector>

namespace cp::tune {

// A choice for each operand. Choice 0 leaves the operand as written.
using Candidate = std::vector<uint32_t>;

// For each operand, what it can take besides 0. A number means the same policy for every operand.
using Choices = std::vector<std::vector<uint32_t>>;

// The choice kShare + N is keep(N%). An operand that lists one of these may be given any N from 1 to 99.
constexpr uint32_t kShare = 1U << 30;
constexpr bool is_share(uint32_t choice) { return choice > kShare; }

class Trials {
 public:
  virtual ~Trials() = default;

  // Builds and checks new candidates, in order: of those with one code, the first is the one to be timed.
  // The very first candidate is the default.
  virtual std::vector<cp_candidate_state_t> admit(const std::vector<Candidate>& candidates) = 0;
  // One sample of the seconds that a run takes for each, in this order.
  virtual std::vector<double> time(const std::vector<Candidate>& turns) = 0;
  // The seconds of a fresh copy of each; nothing if one is unfit to run. Only this may be called after it.
  virtual std::optional<std::vector<double>> time_afresh(const std::vector<Candidate>& candidates) = 0;
  virtual bool out_of_time() const = 0;
  // How many candidates there is time to screen, as far as that is known.
  virtual double affordable() { return std::numeric_limits<double>::infinity(); }
  virtual void show(const cp_tune_progress_t& progress) = 0;
};

struct Score {
  Candidate candidate;
  cp_candidate_state_t state = CP_CANDIDATE_STATE_TIMED;
  double seconds = 0;
  double speedup = 0;
};

struct Proposal {
  std::vector<Score> ranking;  // The timed ones first, the fastest first.
  Candidate best;              // The default, unless another still seemed faster in fresh copies.
  double speedup = 1;
  bool cut_short = false;  // Time ran out before the search did.
};

// Gains below `tie` count as none. Fails with INVALID_ARGUMENT if an exhaustive search would be too large.
Proposal search(const Choices& choices, Trials& trials, double tie, bool exhaustive);

}  // namespace cp::tune
