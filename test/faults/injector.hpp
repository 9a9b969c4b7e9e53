// Decides which allocation or driver call fails: in each try of a step, the first that has not failed yet.
#pragma once

#include "stack.hpp"

namespace faults {

enum class Source { allocation, driver_call };

struct Plan {
  Source source = Source::allocation;
  bool lasting = false;           // After the first, all fail until the step ends.
  bool exhaustive = false;        // Every pass through a site, as in a loop, and not only the first.
  size_t depth = Stack().size();  // The frames that tell one site from another.
  // All that one of the tuner's calls to libcp allocates is one site. Other scenarios fail the rest of those.
  bool only_tuner_frames = false;
  // If set, each fault is in a branch of the process, and this is given the branch's wait status.
  void (*after_branch)(int status) = nullptr;
};

struct Fault {
  const char* step = nullptr;
  Stack stack{};
  bool in_background = false;  // It, or one that followed it, was on one of libcp's threads.
};

// Forgets what has failed. What fails from now on is also remembered for children that are forked later.
void start_plan(const Plan& plan);

void begin_round();
// Lets the sites that failed in this round fail again.
void rewind_round();

void arm(const char* step);
// Whether something failed since arm().
bool disarm();

enum class Verdict { pass, first_fault, later_fault };
Verdict judge(Source source, const Stack& stack);

size_t faults_so_far();
const Fault& last_fault();

}  // namespace faults
