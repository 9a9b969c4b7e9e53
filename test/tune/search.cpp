// The search, against cost functions whose best is known.
#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <set>

#include "catch.hpp"

namespace {

using namespace cp::tune;

constexpr uint32_t stream_choice = 1;
constexpr uint32_t keep_choice = 2;
constexpr uint32_t bypass_choice = 3;

Choices operands(size_t count) { return Choices(count, {stream_choice, keep_choice, bypass_choice}); }

struct Model : Trials {
  explicit Model(std::function<double(const Candidate&)> given, double deviation = 0, unsigned seed = 0)
      : cost(std::move(given)), noise(deviation), random(seed) {}

  std::vector<cp_candidate_state_t> admit(const std::vector<Candidate>& candidates) override {
    std::vector<cp_candidate_state_t> states;
    for (const Candidate& candidate : candidates) {
      if (!admitted.insert(candidate).second) FAIL("a candidate was built twice");
      states.push_back(state(candidate));
    }
    return states;
  }
  std::vector<double> time(const std::vector<Candidate>& turns) override {
    std::vector<double> seconds;
    for (const Candidate& turn : turns) {
      if (!admitted.contains(turn) || state(turn) != CP_CANDIDATE_STATE_TIMED) FAIL("it may not run");
      seconds.push_back(cost(turn) * std::exp(noise * std::normal_distribution<>()(random)));
    }
    return seconds;
  }
  std::optional<std::vector<double>> time_afresh(const std::vector<Candidate>& candidates) override {
    fresh = true;
    return time(candidates);
  }
  bool out_of_time() const override { return admitted.size() > budget; }
  void show(const cp_tune_progress_t& /*progress*/) override {}

  std::function<double(const Candidate&)> cost;
  std::function<cp_candidate_state_t(const Candidate&)> state = [](auto&) {
    return CP_CANDIDATE_STATE_TIMED;
  };
  double noise;
  std::mt19937 random;
  size_t budget = SIZE_MAX;
  std::set<Candidate> admitted;
  bool fresh = false;
};

Proposal tune(Model& model, size_t count) { return search(operands(count), model, 0.003, false); }

// Operand 0 should be streamed, and the others do not matter.
double first_streamed(const Candidate& candidate) { return candidate[0] == stream_choice ? 0.8 : 1; }

}  // namespace

TEST_CASE("two policies that only pay together are found, among operands that must stay") {
  const size_t first = GENERATE(0, 1, 2);
  const uint32_t partner = GENERATE(stream_choice, keep_choice);
  Candidate best(5);
  best[first] = stream_choice;
  best[4] = partner;
  Model model([&](const Candidate& candidate) {
    return candidate == best ? 0.8 : 1.5 - 0.1 * double(std::ranges::count(candidate, 0));
  });
  const Proposal proposal = tune(model, 5);
  CHECK(proposal.best == best);
  CHECK(std::abs(proposal.speedup - 1.25) < 1e-9);
  CHECK(model.admitted.size() < 256);
}

TEST_CASE("on noisy costs with interactions the search comes within 2% of the best") {
  size_t misses = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    // Each policy has an effect of its own, and streaming pays as more of the traffic is streamed.
    std::mt19937 random(seed);
    double effects[5][4] = {};
    for (auto& operand : effects)
      for (size_t choice = 1; choice < 4; ++choice) operand[choice] = double(random() % 100) / 1000 - 0.03;
    const size_t reread = random() % 5;
    const auto cost = [&](const Candidate& candidate) {
      double total = 1;
      double streamed = 0;
      for (size_t operand = 0; operand < 5; ++operand) {
        total += effects[operand][candidate[operand]];
        streamed += operand != reread && candidate[operand] == stream_choice;
      }
      return candidate[reread] == stream_choice ? total : total - 0.3 * std::pow(streamed / 4, 4);
    };
    Model exact(cost);
    const Proposal all = search(operands(5), exact, 0.003, true);
    REQUIRE(all.ranking.size() == 1024);
    Model noisy(cost, 0.005, seed);
    const Candidate found = tune(noisy, 5).best;
    CHECK(cost(found) <= 1);
    misses += cost(found) > 1.02 * cost(all.ranking[0].candidate);
  }
  CHECK(misses == 0);
}

TEST_CASE("a gain that fresh copies do not show is dropped") {
  Model model(first_streamed);
  model.cost = [&](const Candidate& candidate) { return model.fresh ? 1 : first_streamed(candidate); };
  CHECK(tune(model, 2).best == Candidate(2));
}

TEST_CASE("the share that fills the cache is found, for one operand or for two that gain only together") {
  const uint32_t fits = GENERATE(9, 19, 37, 50, 75);
  const bool both = GENERATE(false, true);
  // Hits grow with the share while it fits, and are soon lost once it does not.
  Model model(
      [&](const Candidate& candidate) {
        if (!is_share(candidate[0]) || (both && !is_share(candidate[1]))) return 1.0;
        const double kept = (candidate[0] - kShare + candidate[both ? 1 : 0] - kShare) / 2.0;
        return 1 - 0.007 * std::max(0.0, kept <= fits ? kept : fits - 1.5 * (kept - fits));
      },
      0.002);
  const Choices choices(2, {stream_choice, keep_choice, kShare + 10, kShare + 25, kShare + 50});
  const Candidate best = search(choices, model, 0.003, GENERATE(false, true)).best;
  CHECK(model.cost(best) < 1.02 * (1 - 0.007 * fits));
}

TEST_CASE("of equally fast candidates the one with the fewest policies wins") {
  Model model(first_streamed, 0.001);
  CHECK(tune(model, 4).best == Candidate{stream_choice, 0, 0, 0});
}

TEST_CASE("wrong and duplicate candidates are never timed, and rank last") {
  const auto state = GENERATE(CP_CANDIDATE_STATE_WRONG, CP_CANDIDATE_STATE_DUPLICATE);
  Model model(first_streamed);
  model.state = [&](const Candidate& candidate) {
    return candidate[0] == stream_choice ? state : CP_CANDIDATE_STATE_TIMED;
  };
  const Proposal proposal = tune(model, 2);
  CHECK(proposal.best == Candidate(2));
  CHECK(proposal.ranking.back().state == state);
}

TEST_CASE("when time runs out the best so far is still proposed") {
  Model model(first_streamed);
  model.budget = 0;
  const Proposal proposal = tune(model, 30);
  CHECK(proposal.cut_short);
  CHECK(proposal.best[0] == stream_choice);
  CHECK(model.admitted.size() <= 33);
}

TEST_CASE("no operand leaves the default, and too many refuse an exhaustive search") {
  Model model([](const Candidate&) { return 2.0; });
  const Proposal proposal = tune(model, 0);
  REQUIRE(proposal.ranking.size() == 1);
  CHECK(proposal.ranking[0].seconds == 2);
  CHECK_THROWS_WITH(search(operands(40), model, 0.003, true), contains("exhaustive search of 40 operands"));
}
