// Runs a scenario over and over until each of its sites has failed, and judges what comes of each fault.
#pragma once

#include "injector.hpp"
#include "job.hpp"

namespace faults {

struct Expected {
  cp_result_t result;
  const char* text;
};

struct Scenario {
  const char* name;
  std::function<void(const Step&)> run;
  enum class Kind {
    repeatable,
    slow,  // The same, after a run with no fault, so that no round is repeated for what a first use sets up.
    once_only,  // Each round has a process of its own, and a failure may last.
    costly      // Each fault has a branch, and only a few of those try their step again.
  } kind;
};

// These print what is wrong, and return whether all was right. libcp runs only in forked children.
bool fail_in_turn(const Scenario& scenario, Plan plan, const Expected& expected);
bool run_in_child(const char* name, const std::function<void()>& work);

// Throws if `work` leaves libcp with more memory, driver objects or files than it had.
void require_no_leak(const std::function<void()>& work);

}  // namespace faults
