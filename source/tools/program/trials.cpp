#include "tools/program/trials.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <utility>

namespace cp::tools {
namespace {

// The search takes medians of this many samples. The proof takes a whole run as one.
constexpr size_t search_rounds = 3;

}  // namespace

template <class Body>
cp_result_t Trials::guarded(void* data, Body body) {
  Trials& trials = *static_cast<Trials*>(data);
  try {
    body(trials);
    return CP_RESULT_SUCCESS;
  } catch (...) {
    trials.failure_ = std::current_exception();
    return CP_RESULT_ERROR_SYSTEM;
  }
}

Tuning Trials::tune(cp_tune_work_t work) {
  searching_ = work.flags & CP_TUNE_SEARCH_ONLY;
  runs_shown_ = runs_.count();
  work.data = this;
  work.load = [](void* data, uint32_t count, cp_tune_code_t* codes) {
    return guarded(data, [&](Trials& trials) { trials.load({codes, count}); });
  };
  work.time = [](void* data, uint32_t count, void* const* handles, bool /*cold*/, double* seconds) {
    return guarded(data, [&](Trials& trials) { trials.time({handles, count}, seconds); });
  };
  work.progress = [](void* data, const cp_tune_progress_t* progress) {
    return guarded(data, [&](Trials& trials) { trials.show(*progress); });
  };
  try {
    return Tuning::of_work(work);
  } catch (const Exception&) {
    if (failure_) std::rethrow_exception(failure_);
    throw;
  }
}

void Trials::load(std::span<cp_tune_code_t> codes) {
  for (cp_tune_code_t& code : codes) {
    loaded_.push_back({.candidate = {code.rules, code.rules + kernels_.size()}, .order = loaded_.size()});
    code.handle = &loaded_.back();
  }
}

// Runs differ in speed, so samples are scaled to one candidate that is in each: the call's earliest, which is
// the one that the tuner compares the others with. Where candidates get whole runs, that cannot be done,
// and the differences between runs widen the proof's interval.
void Trials::time(std::span<void* const> handles, double* seconds) {
  std::vector<Loaded*> compared;
  for (void* handle : handles) compared.push_back(static_cast<Loaded*>(handle));
  const auto is_timed = [](const Loaded* one) { return !one->samples.empty(); };
  if (!std::ranges::all_of(compared, is_timed)) {
    std::ranges::sort(compared, {}, &Loaded::order);
    compared.erase(std::unique(compared.begin(), compared.end()), compared.end());
    compared.erase(std::remove_if(compared.begin() + 1, compared.end(), is_timed), compared.end());
    std::vector<Candidate> candidates(compared.size());
    std::ranges::transform(compared, candidates.begin(), &Loaded::candidate);
    // A search's first batch and its finalists, which are loaded afresh, must all be timed.
    using enum Runs::Purpose;
    const Runs::Purpose purpose = !searching_ ? proof : is_timed(compared.front()) ? later_search : search;
    const auto rounds = runs_.compare(kernels_, candidates, searching_ ? search_rounds : 1, purpose);
    std::vector<double>& reference = compared.front()->samples;
    if (reference.empty()) reference = {rounds.front().front()};
    for (const std::vector<double>& round : rounds) {
      for (size_t index = 1; index < compared.size(); ++index)
        compared[index]->samples.push_back(round[index] / round.front() * reference.front());
    }
  }
  for (void* handle : handles) {
    Loaded& one = *static_cast<Loaded*>(handle);
    *seconds++ = one.samples[one.given++ % one.samples.size()];
  }
}

void Trials::show(const cp_tune_progress_t& progress) {
  if (std::exchange(runs_shown_, runs_.count()) == runs_.count()) return;
  // With several kernels, the stage starts with one's name.
  const std::string_view stage = progress.stage;
  const size_t colon = stage.rfind(": ");
  std::cerr << "run " << runs_.count() << ": "
            << (colon == stage.npos ? std::string(stage)
                                    : cat(short_name(stage.substr(0, colon)), stage.substr(colon)));
  if (searching_)
    std::cerr << ", best so far " << std::fixed << std::setprecision(3) << progress.speedup << 'x';
  std::cerr << '\n';
}

}  // namespace cp::tools
