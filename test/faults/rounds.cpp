#include "rounds.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "branch.hpp"
#include "driver.hpp"
#include "heap.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace faults {
namespace {

using cp::cat;

using Kind = Scenario::Kind;

constexpr size_t most_reports = 12;
constexpr size_t branches_per_retry = 400;

struct Holdings {
  size_t blocks = live_blocks();
  long objects = live_driver_objects();
  size_t descriptors = cp::list_folder("/proc/self/fd").size();
  size_t files = cp::list_folder(cp::environment("TMPDIR")).size();
};

std::string leaks_of(const std::function<void()>& work, bool with_origins) {
  const Holdings before;
  take_driver_tally();
  work();
  const Holdings after;
  std::string text;
  if (after.objects > before.objects)
    text += cat("leaked ", after.objects - before.objects, " driver objects:", take_driver_tally(), '\n');
  if (after.descriptors > before.descriptors) text += "leaked a file descriptor\n";
  if (after.files > before.files) text += "left a temporary file\n";
  if (after.blocks <= before.blocks) return text;
  text += cat("leaked ", after.blocks - before.blocks, " blocks\n");
  for (const Stack& stack :
       newest_blocks(with_origins ? std::min<size_t>(after.blocks - before.blocks, 4) : 0))
    text += cat("  one from\n", describe(stack));
  return text;
}

// PoCL needs its threads to build, and a branch has none of them.
bool tries_again() {
  return faults_so_far() % branches_per_retry == 0 && cp::environment("CP_ADAPTER") != "opencl";
}

struct EndOfRound {};

class Round {
 public:
  Round(const Scenario& scenario, const Expected& expected) : scenario_(scenario), expected_(expected) {}

  void run() {
    may_last_ = false;
    try {
      scenario_.run([&](const char* name, const std::function<void()>& work) {
        while (!try_step(name, work)) {
        }
      });
    } catch (const EndOfRound&) {  // NOLINT(bugprone-empty-catch): what is left is for the next round.
    }
  }

 private:
  bool try_step(const char* name, const std::function<void()>& work) {
    alarm(hang_seconds);
    arm(name);
    try {
      work();
    } catch (const cp::Exception& error) {
      const bool fired = end_step();
      if ((!fired && !may_last_) || !is_expected(error))
        throw std::runtime_error(cat("'", name, "' gave result ", int{error.result()}, ": ", error.what()));
      if (!fired || (in_branch() && !tries_again())) throw EndOfRound();
      return false;
    } catch (...) {
      end_step();
      throw;
    }
    end_step();  // libcp may have found another way, or have had no result to report the fault in.
    return true;
  }

  bool is_expected(const cp::Exception& error) const {
    // OpenCL's one status for an unknown failure also stands for a device that is full.
    const bool full = error.result() == CP_RESULT_ERROR_OUT_OF_MEMORY &&
                      std::strstr(error.what(), "bytes (CL_OUT_OF_RESOURCES");
    return (error.result() == expected_.result || full) && std::strstr(error.what(), expected_.text);
  }

  // A command that fails in the background is lost, so what follows it must fail too.
  bool end_step() {
    const bool fired = disarm();
    may_last_ |= fired && (last_fault().in_background || scenario_.kind == Kind::once_only);
    return fired;
  }

  const Scenario& scenario_;
  const Expected& expected_;
  bool may_last_ = false;
};

void run_rounds(const Scenario& scenario, const Expected& expected) {
  if (scenario.kind == Kind::slow) scenario.run(run_once);
  Round round(scenario, expected);
  for (size_t before = SIZE_MAX; before != faults_so_far();) {
    before = faults_so_far();
    begin_round();
    if (scenario.kind == Kind::once_only) return round.run();
    require_no_leak([&] { rewind_round(), round.run(); });
  }
}

void report_signal(const char* name, int status) {
  if (!WIFSIGNALED(status)) return;
  std::cout << "FAILED " << name << ": "
            << (WTERMSIG(status) == SIGALRM ? "hung" : strsignal(WTERMSIG(status))) << '\n';
}

void report_last_fault() {
  const Fault& fault = last_fault();
  if (fault.step)
    std::cout << "  the last fault was in '" << fault.step << "', at\n"
              << describe(fault.stack) << std::flush;
}

size_t wrong_branches = 0;

void after_branch(int status) {
  if (status == 0) return;
  report_signal("a branch", status);
  report_last_fault();
  if (++wrong_branches == most_reports) _exit(1);
}

void run_branches(const Scenario& scenario, const Expected& expected) {
  scenario.run(run_once);  // A branch cannot run again to tell a leak from what is set up on first use.
  begin_round();
  const std::string leaks = leaks_of([&] { Round(scenario, expected).run(); }, true);
  if (!leaks.empty()) throw std::runtime_error(leaks);
  if (in_branch()) _exit(0);
  if (wrong_branches) throw std::runtime_error(cat(wrong_branches, " branches went wrong"));
}

}  // namespace

// What libcp sets up on first use stays, so only growth that recurs is a leak.
void require_no_leak(const std::function<void()>& work) {
  if (leaks_of(work, false).empty() || leaks_of(work, false).empty()) return;
  if (const std::string leaks = leaks_of(work, true); !leaks.empty()) throw std::runtime_error(leaks);
}

bool run_in_child(const char* name, const std::function<void()>& work) {
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    alarm(hang_seconds);
    try {
      work();
    } catch (const std::exception& error) {
      std::cout << "FAILED " << name << ": " << error.what() << '\n' << std::flush;
      _exit(1);
    }
    std::exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) throw std::runtime_error("cannot run a child");
  report_signal(name, status);
  return status == 0;
}

bool fail_in_turn(const Scenario& scenario, Plan plan, const Expected& expected) {
  const bool costly = scenario.kind == Kind::costly;
  if (costly) plan.after_branch = after_branch;
  start_plan(plan);
  size_t wrong = 0;
  for (size_t before = SIZE_MAX; before != faults_so_far() && wrong < most_reports;) {
    before = faults_so_far();
    const bool right =
        run_in_child(scenario.name, [&] { (costly ? run_branches : run_rounds)(scenario, expected); });
    wrong += right ? 0 : 1;
    if (costly || (right && scenario.kind != Kind::once_only)) break;
    if (!right) report_last_fault();
  }
  std::cout << scenario.name << ": " << faults_so_far()
            << (plan.source == Source::allocation ? " allocations" : " driver calls") << " failed, each "
            << (plan.lasting ? "with all that follow in its step" : "alone")
            << (expected.result == CP_RESULT_ERROR_DRIVER ? ", with an unknown error\n"
                                                          : ", out of memory\n");
  return wrong == 0 && faults_so_far() > 0;
}

}  // namespace faults
