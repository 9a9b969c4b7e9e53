// The runs of a program that `cpctl tune` makes. Candidates are clones of a kernel in the program's own
// module, and take turns at the program's own launches. Each run goes to its end.
#pragma once

#include <chrono>
#include <random>

#include "tools/program/images.hpp"
#include "tools/program/same_input.hpp"
#include "tools/program/samples.hpp"
#include "tools/program/server.hpp"

namespace cp::tools {

using Clock = std::chrono::steady_clock;

// For each kernel that is being tuned, its rules, such as "1=stream\n". Empty for plain code.
using Candidate = Strings;

// The policy line that gives a kernel one such rule, with best_effort.
inline std::string line_to_try(std::string_view symbol, std::string_view rule) {
  return cat('"', symbol, "\":", rule, ",best_effort");
}

// A turn may miss a kernel's long launches. So if it has several large bands, each of the proof's three
// candidates gets a run to itself. A round with more candidates waits this many runs for their smaller bands.
inline constexpr size_t runs_for_all_bands = 3;

class Runs : private Service {
 public:
  // Makes the first run, which is plain and shows the program's output.
  explicit Runs(Strings program);
  // Makes another, with no output, to learn how the launches of a kernel differ. It comes before any
  // comparison.
  void repeat_plainly();

  const Profile& profile() const { return profile_; }
  const Images& images() const { return images_; }
  size_t count() const { return count_; }
  // Of the latest run, with its builds.
  double seconds() const { return seconds_; }

  enum class Purpose {
    proof,
    search,
    later_search  // The deadline holds.
  };

  // Runs the program until each candidate has had a turn, and gives at most `most_rounds` rounds of samples.
  std::vector<std::vector<double>> compare(const std::vector<KernelUse>& kernels,
                                           const std::vector<Candidate>& candidates, size_t most_rounds,
                                           Purpose purpose);

  // How much longer plain code took in the proof than in the first run.
  double slowdown_by_assembling() const;

  // After this, a later_search ends once its first candidate has had a turn. Those that had none count as
  // slow.
  Clock::time_point deadline = Clock::time_point::max();

 private:
  // A kernel in one comparison.
  struct Clones {
    std::vector<std::string> rules;  // For each candidate.
    std::set<std::string> distinct;  // Of those, but for plain code.
  };

  preload::LoadRequest::Reply load(const preload::LoadRequest& request) override;
  preload::KernelRequest::Reply kernel(const preload::KernelRequest& request) override;
  preload::Timed graph(const preload::GraphRequest& request) override;
  preload::Turns turns(const preload::TurnsRequest& request) override;
  void take(const preload::TimingsRequest& request) override;

  void run();
  void subtract_events();
  void note_obstacles();
  void size_turns(const std::set<uint32_t>& needed, size_t wanted);
  void deal_turns(std::vector<uint32_t> waiting, bool shifted);
  void deal_whole_run(const std::vector<uint32_t>& waiting);
  bool paces(uint32_t unit) const { return pacing_.contains(unit); }

  Strings program_;
  SameInput input_;
  Images images_;
  Profile profile_;
  size_t count_ = 0;
  double seconds_ = 0;
  double event_seconds_ = 0;  // What two events add to the time of a launch.
  // The first run's numbers for its processes that launch kernels: by role, and by order among those with
  // that role.
  std::map<std::pair<std::string, size_t>, uint32_t> first_numbers_;
  std::mt19937 random_;
  std::vector<double> plain_seconds_;  // For slowdown_by_assembling().

  // The comparison at hand.
  std::map<uint32_t, Clones> clones_;   // By unit.
  std::map<uint64_t, Program> builds_;  // By image.
  std::set<uint32_t> pacing_;
  bool searching_ = false;
  bool is_claim_ = false;  // It is the proof against plain code, so its code is built as `cpctl exec` would.

  // The run at hand.
  preload::Turns turns_{.timed = 1};
  std::vector<preload::Timing> timings_;
  std::map<int32_t, uint32_t> numbers_;  // Of its processes, by their ids.
  std::map<std::string, size_t> role_counts_;
};

}  // namespace cp::tools
