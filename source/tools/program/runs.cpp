#include "tools/program/runs.hpp"

#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "policy/syntax/names.hpp"
#include "tools/program/child.hpp"
#include "tools/status.hpp"

namespace cp::tools {
namespace {

using namespace preload;

// A launch this long fills the cache many times over, so a turn need not start with untimed ones.
constexpr double long_launch_seconds = 2e-3;
constexpr double least_launch_seconds = 0.5e-6;
constexpr uint64_t most_warm_cycles = 8;
constexpr uint64_t most_timed_cycles = 32;
constexpr uint64_t turns_for_a_sample = 10;
constexpr size_t most_fruitless_runs = 12;
constexpr size_t shown_output_bytes = 2000;

std::string variant_name(const std::set<std::string>& distinct, const std::string& rules) {
  return cat("tune", std::distance(distinct.begin(), distinct.find(rules)));
}

std::string end_of_output(const FileDescriptor& output) {
  lseek(output.get(), std::max<off_t>(0, lseek(output.get(), 0, SEEK_END) - off_t{shown_output_bytes}),
        SEEK_SET);
  const std::string text = output.read_all("the program's output");
  return text.empty() ? "" : "; its output ended with:\n" + text;
}

// What two events add to the time of a launch between them. With empty kernels, one = events + launch, and
// two = events + 2 * launch.
double time_of_events(std::span<const Timing> empty_kernels) {
  std::array<std::vector<double>, 2> by_count;
  for (const Timing& timing : empty_kernels) by_count.at(timing.blocks - 1).push_back(timing.seconds);
  if (by_count[0].empty() || by_count[1].empty()) return 0;
  for (std::vector<double>& seconds : by_count) std::ranges::sort(seconds);
  const double one = by_count[0][by_count[0].size() / 2];
  const double two = by_count[1][by_count[1].size() / 2];
  return std::clamp(one - (two - one), 0.0, one);
}

}  // namespace

Runs::Runs(Strings program) : program_(std::move(program)) {
  run();
  profile_.measure(timings_);
  note_obstacles();
}

void Runs::repeat_plainly() {
  run();
  profile_.refine(timings_);
}

// Leaves only launches in the timings, without what their events took.
void Runs::subtract_events() {
  const auto empty = std::ranges::stable_partition(timings_, &Timing::unit);
  if (count_ == 1) event_seconds_ = time_of_events(empty);
  timings_.erase(empty.begin(), empty.end());
  for (Timing& timing : timings_)
    if (timing.seconds >= 0) timing.seconds = std::max(timing.seconds - event_seconds_, least_launch_seconds);
}

void Runs::run() {
  const Clock::time_point start = Clock::now();
  timings_.clear();
  numbers_.clear();
  role_counts_.clear();
  const bool first = count_++ == 0;
  const FileDescriptor output(memfd_create("libcp-output", MFD_CLOEXEC));
  Server server(*this);
  int status = 0;
  input_.with([&](int input) {
    status = run_program(program_, server.name(),
                         first ? Streams{input} : Streams{input, output.get(), output.get()});
  });
  if (const int stopped = server.finish())
    throw Failure(stopped, "the program was stopped, so nothing was tuned");
  seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
  if (status == 0) return subtract_events();
  const std::string how = WIFEXITED(status)
                              ? cat("with status ", WEXITSTATUS(status))
                              : cat("by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ')');
  throw Failure(exit_failed, cat("run ", count_, " of the program ended ", how, ", so nothing was tuned",
                                 end_of_output(output)));
}

// A line names a kernel in every image, so each must be able to take it.
void Runs::note_obstacles() {
  std::map<uint64_t, std::set<std::string>> with_operands;
  for (const KernelUse& use : profile_.uses()) {
    Unit& unit = profile_[use.unit];
    for (const uint64_t number : unit.images) {
      if (unit.obstacle.empty()) unit.obstacle = images_.obstacle(number);
      if (!unit.obstacle.empty()) break;
      const auto [entry, added] = with_operands.try_emplace(number);
      const ShownImage& image = *images_.find(number);
      try {
        for (const cp_operand_info_t& operand :
             added ? image.plain.operands(image.device) : std::vector<cp_operand_info_t>())
          if (operand.loads + operand.stores > 0) entry->second.emplace(operand.kernel);
      } catch (const Exception& error) {
        unit.obstacle = error.what();
        break;
      }
      if (!entry->second.contains(unit.symbol))
        unit.obstacle = "it has no load or store that a policy could name";
    }
  }
}

LoadRequest::Reply Runs::load(const LoadRequest& request) {
  const ShownImage& image = images_.add(request);
  if (const auto built = builds_.find(image.number); built != builds_.end())
    return image.reply(built->second);
  if (!image.obstacle.empty()) return image.reply();
  // Any image with a tuned kernel gets the clones, since a program may generate other code in each run.
  std::map<std::string, Strings> variants;
  for (const cp_kernel_info_t& kernel : image.plain.kernels(image.device)) {
    for (const auto& [unit, clones] : clones_) {
      if (profile_[unit].symbol != kernel.symbol) continue;
      for (const std::string& rules : clones.distinct) {
        for (const std::string_view rule : split(trim(rules), '\n'))
          variants[variant_name(clones.distinct, rules)].push_back(line_to_try(kernel.symbol, rule));
      }
    }
  }
  if (variants.empty()) return image.reply();
  BuildOptions options;
  for (auto& [name, policies] : variants) options.variants.push_back({name, std::move(policies)});
  const Program built = is_claim_ ? image.build(std::move(options)) : image.build_quickly(std::move(options));
  return image.reply(builds_[image.number] = built);
}

KernelRequest::Reply Runs::kernel(const KernelRequest& request) {
  const uint32_t unit = profile_.kernel(request.symbol);
  if (count_ == 1) profile_[unit].images.insert(request.image);
  KernelRequest::Reply reply{.timed = {unit, paces(unit)}};
  const auto clones = clones_.find(unit);
  if (clones == clones_.end() || !builds_.contains(request.image)) return reply;
  for (size_t candidate = 0; candidate < clones->second.rules.size(); ++candidate) {
    const std::string& rules = clones->second.rules[candidate];
    if (rules.empty()) continue;
    reply.clones.push_back(
        {policy::variant_symbol(request.symbol, variant_name(clones->second.distinct, rules)), candidate,
         candidate});
  }
  return reply;
}

Timed Runs::graph(const GraphRequest& request) {
  const uint32_t unit = profile_.graph(request.nodes);
  return {unit, paces(unit)};
}

// A process whose arguments are new, as with a temporary file's name, gets the lowest number that is free.
Turns Runs::turns(const TurnsRequest& request) {
  const std::pair key(request.role, role_counts_[request.role]++);
  uint32_t next = 0;
  while (std::ranges::any_of(numbers_, [&](const auto& given) { return given.second == next; })) ++next;
  if (count_ == 1) first_numbers_.emplace(key, next);
  const auto known = first_numbers_.find(key);
  numbers_[request.process] = known == first_numbers_.end() ? next : known->second;
  return turns_;
}

void Runs::take(const TimingsRequest& request) {
  const uint32_t process = numbers_[request.process];
  for (const Timing& timing : request.timings) timings_.emplace_back(timing).process = process;
}

// A turn is measured in cycles, of one launch for each needed unit. It is as long as it can be if the unit
// with the fewest launches is to have `wanted` turns in one run.
void Runs::size_turns(const std::set<uint32_t>& needed, size_t wanted) {
  uint64_t launches = 0;
  uint64_t cycles = UINT64_MAX;
  double seconds = 0;
  for (const uint32_t unit : needed) {
    launches += profile_[unit].launches;
    seconds += profile_[unit].seconds;
    cycles = std::min(cycles, profile_[unit].launches);
  }
  const uint64_t cycle = needed.size();
  const uint64_t own_cycles = cycles / std::max<size_t>(first_numbers_.size(), 1);
  const uint64_t room = own_cycles / wanted;
  const bool needs_warming = seconds / double(launches) < long_launch_seconds && own_cycles > 1;
  const uint64_t warm = needs_warming ? std::clamp<uint64_t>(room / 2, 1, most_warm_cycles) : 0;
  uint64_t timed = std::clamp<uint64_t>(room - std::min(room, warm), 1, most_timed_cycles);
  if (timed > 1) timed -= timed % 2;  // Many programs swap two buffers at each step.
  turns_.warm = warm * cycle;
  turns_.timed = timed * cycle;
  turns_.candidates.resize(launches / (turns_.warm + turns_.timed) + 2);
}

// Gives each of these candidates a turn, in shuffled order, again and again until the run ends.
// With `shifted`, the turns start at a random launch.
void Runs::deal_turns(std::vector<uint32_t> waiting, bool shifted) {
  turns_.skipped = shifted ? random_() % (turns_.warm + turns_.timed) : 0;
  // If time runs out, the candidate that the others are compared with should have had its turn.
  const bool first_stays = searching_ && waiting.front() == 0 && turns_.candidates.size() < waiting.size();
  for (size_t turn = 0; turn < turns_.candidates.size(); ++turn) {
    if (turn % waiting.size() == 0) std::shuffle(waiting.begin() + first_stays, waiting.end(), random_);
    turns_.candidates[turn] = waiting[turn % waiting.size()];
  }
}

// Gives one of these candidates a single turn, from the first launch to the last.
void Runs::deal_whole_run(const std::vector<uint32_t>& waiting) {
  turns_ = {.timed = UINT64_MAX, .candidates = {waiting[random_() % waiting.size()]}};
}

std::vector<std::vector<double>> Runs::compare(const std::vector<KernelUse>& kernels,
                                               const std::vector<Candidate>& candidates, size_t most_rounds,
                                               Purpose purpose) {
  const std::map<uint32_t, Clones> earlier = std::exchange(clones_, {});
  const auto plain = std::ranges::find(candidates, Candidate(kernels.size()));
  searching_ = purpose != Purpose::proof;
  const bool was_claim = std::exchange(is_claim_, !searching_ && plain != candidates.end());
  pacing_.clear();
  for (size_t index = 0; index < kernels.size(); ++index) {
    Clones& clones = clones_[kernels[index].unit];
    for (const Candidate& candidate : candidates) clones.rules.push_back(candidate[index]);
    clones.distinct = {clones.rules.begin(), clones.rules.end()};
    if (clones.distinct.size() > 1) pacing_.insert(kernels[index].main_unit);
    clones.distinct.erase("");
  }
  const auto same_code = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.distinct == other.second.distinct;
  };
  if (is_claim_ != was_claim || !std::ranges::equal(clones_, earlier, same_code)) builds_.clear();
  if (pacing_.empty()) pacing_.insert(kernels.front().main_unit);
  size_turns(pacing_, candidates.size() * (searching_ ? most_rounds : turns_for_a_sample));

  const bool banded = std::ranges::any_of(
      pacing_, [&](uint32_t unit) { return profile_[unit].usual.has_several_large_bands(); });
  Samples samples(profile_, candidates.size(), pacing_, purpose == Purpose::proof);
  for (size_t done = 0, fruitless = 0; samples.rounds_possible() == 0;) {
    const std::vector<uint32_t> waiting = samples.waiting();
    if (!searching_ && banded && waiting.size() <= runs_for_all_bands) {
      deal_whole_run(waiting);
    } else {
      // One kernel of several, or one band, could otherwise fall among the untimed launches in every run.
      deal_turns(waiting, pacing_.size() > 1 || done > 0);
    }
    run();
    const size_t before = samples.missing();
    samples.add(timings_, turns_.candidates);
    if (++done == runs_for_all_bands) samples.need_only_largest_bands();
    fruitless = samples.missing() < before ? 0 : fruitless + 1;
    if (timings_.empty() || fruitless == most_fruitless_runs) {
      throw Failure(exit_failed,
                    "the program no longer launches the kernels of its first run often enough to "
                    "compare policies; it must do the same work each time");
    }
    if (purpose == Purpose::later_search && Clock::now() > deadline && samples.has(0))
      samples.give_up_missing();
  }
  auto rounds = samples.rounds(std::min(samples.rounds_possible(), most_rounds));
  if (is_claim_) plain_seconds_.push_back(rounds[0][plain - candidates.begin()]);
  return rounds;
}

double Runs::slowdown_by_assembling() const {
  return plain_seconds_.empty() ? 1 : std::ranges::min(plain_seconds_) / profile_.seconds();
}

}  // namespace cp::tools
