// The whole tuning, against simulated timers whose truth is known. Nothing here reads a real clock's time.
#include <cmath>
#include <functional>
#include <map>

#include "catch.hpp"
#include "support/files.hpp"
#include "tune/outcome.hpp"

namespace {

using namespace cp::tune;

bool has(std::string_view policies, std::string_view line) { return policies.find(line) != policies.npos; }

// Work whose seconds are `cost`, blurred in the ways that real timings are.
struct Simulation : Runner {
  struct Loaded {
    std::string policies;
    double bias;
  };

  explicit Simulation(std::function<double(std::string_view)> given, unsigned seed = 0)
      : cost(std::move(given)), random(seed) {}

  double scatter(double deviation) { return std::exp(deviation * std::normal_distribution<>()(random)); }

  void load(std::span<cp_tune_code_t> codes) override {
    for (cp_tune_code_t& code : codes) {
      code.state = state(code.policies);
      code.handle = reinterpret_cast<void*>(++loads);
      const double mode = random() % 3 ? 1 : 1 + slow_mode;
      if (code.state == CP_CANDIDATE_STATE_TIMED)
        loaded[code.handle] = {code.policies, mode * scatter(load_bias)};
    }
  }
  void time(std::span<void* const> handles, bool cold, std::span<double> seconds) override {
    for (size_t turn = 0; turn < handles.size(); ++turn) {
      const Loaded& one = loaded.at(handles[turn]);
      const double outlier = random() % 100 < outlier_percent ? 3 : 1;
      slowness *= drift;
      seconds[turn] =
          (cold ? cold_cost : cost)(one.policies) * one.bias * scatter(noise) * slowness * outlier;
      clock += sample_seconds;
    }
  }
  void unload(void* handle) noexcept override { loaded.erase(handle); }
  void show(const cp_tune_progress_t& progress) override { stages.emplace_back(progress.stage); }
  double now() const override { return clock; }

  std::function<double(std::string_view)> cost;
  std::function<double(std::string_view)> cold_cost;
  std::function<cp_candidate_state_t(std::string_view)> state = [](auto) { return CP_CANDIDATE_STATE_TIMED; };
  std::mt19937 random;
  double noise = 0;      // Of each sample.
  double load_bias = 0;  // Of all samples of one load.
  double slow_mode = 0;  // By which a third of the loads are slower.
  double drift = 1;
  unsigned outlier_percent = 0;
  double sample_seconds = 0.001;

  double slowness = 1;
  double clock = 0;
  uintptr_t loads = 0;
  std::map<void*, Loaded> loaded;
  cp::Strings stages;
};

constexpr const char* kSource = R"(
extern "C" __global__ void a(const int* in, int* out) { *out = *in; }
extern "C" __global__ void b(const int* in, int* out) { *out = *in + 1; }
extern "C" __global__ void c(const int* in, int* out) { *out = *in + 2; })";

struct Work {
  Work() { program.build(); }

  cp_tune_work_t desc() const {
    return {.device = device.get(),
            .kernel_count = uint32_t(kernels.size()),
            .kernels = kernels.data(),
            .load = [](void*, uint32_t, cp_tune_code_t*) { return CP_RESULT_SUCCESS; },
            .time = [](void*, uint32_t, void* const*, bool, double*) { return CP_RESULT_SUCCESS; },
            .max_seconds = max_seconds,
            .flags = flags};
  }

  std::unique_ptr<cp_tuning_s> tune(Simulation& simulation) const {
    const Plan plan(desc());
    auto outcome = std::make_unique<cp_tuning_s>(plan, find_and_prove(plan, simulation, 0));
    if (!simulation.loaded.empty()) FAIL("code was left loaded");
    return outcome;
  }

  cp::Device device = cp::Device::best();
  cp::Context context{device};
  cp::Image image = cp::Image::from_code(kSource, "abc.cu", CP_FORMAT_SOURCE);
  cp::Program program{context, image};
  std::vector<cp_tune_kernel_t> kernels{{.name = "a", .program = program.get()}};
  cp_tune_flags_t flags = CP_TUNE_AMONG_NEIGHBOURS;
  double max_seconds = 0;
};

double flat(std::string_view /*policies*/) { return 1; }
double first_pays(std::string_view policies) { return has(policies, "a:0=stream") ? 0.8 : 1; }

}  // namespace

TEST_CASE_METHOD(Work, "noise, drift and lucky loads are hardly ever taken for a gain") {
  const auto [noise, bias, mode] =
      GENERATE(std::tuple{0.05, 0.0, 0.0}, std::tuple{0.3, 0.0, 0.0}, std::tuple{0.001, 0.02, 0.0},
               std::tuple{0.001, 0.001, 0.03}, std::tuple{0.02, 0.05, 0.1});
  size_t claims = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Simulation simulation(flat, seed);
    simulation.noise = noise;
    simulation.load_bias = bias;
    simulation.slow_mode = mode;
    simulation.drift = 0.9999;
    claims += *tune(simulation)->info.policies != 0;
  }
  CAPTURE(noise, bias, mode);
  CHECK(claims <= 4);
}

TEST_CASE_METHOD(Work,
                 "with no search to sift them, idle lines still prove nothing, however skewed the noise") {
  const auto [mode, outliers, sample_seconds] =
      GENERATE(std::tuple{0.1, 0U, 0.001}, std::tuple{0.3, 0U, 0.06}, std::tuple{0.0, 20U, 0.06});
  kernels[0].found = "0=stream";
  size_t claims = 0;
  size_t covered = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    Simulation simulation(flat, seed);
    simulation.load_bias = 0.005;
    simulation.slow_mode = mode;
    simulation.outlier_percent = outliers;
    simulation.sample_seconds = sample_seconds;
    const cp_tuning_verdict_t verdict = tune(simulation)->verdict;
    claims += verdict.proved;
    covered += verdict.gain.low <= 1 && 1 <= verdict.gain.high;
  }
  CAPTURE(mode, outliers);
  CHECK(claims <= 10);
  CHECK(covered >= 450);
}

TEST_CASE_METHOD(Work, "a search of slow work keeps near its time limit") {
  max_seconds = 5;
  Simulation simulation(first_pays);
  simulation.sample_seconds = 1;
  CHECK(tune(simulation)->verdict.proved);
  CHECK(simulation.clock <= 1 + 5 + 3 * 4 + 6 * 3);  // The default, one batch, the finalists and the proof.
}

TEST_CASE_METHOD(Work, "a real gain is found, and its interval holds the truth") {
  const auto [truth, bias, sample_seconds] =
      GENERATE(std::tuple{1.03, 0.01, 0.001}, std::tuple{1.2, 0.03, 0.001}, std::tuple{1.2, 0.02, 1.0});
  kernels[0].found = sample_seconds < 1 ? nullptr : "0=stream";
  size_t proved = 0;
  size_t covered = 0;
  double sum = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Simulation simulation(
        [gain = truth](auto policies) { return has(policies, "a:0=stream") ? 1 / gain : 1; }, seed);
    simulation.noise = 0.005;
    simulation.load_bias = bias;
    simulation.outlier_percent = 2;
    simulation.sample_seconds = sample_seconds;
    const auto tuning = tune(simulation);
    if (!tuning->verdict.proved) continue;
    ++proved;
    covered += tuning->verdict.gain.low <= truth && truth <= tuning->verdict.gain.high;
    sum += tuning->info.speedup;
  }
  CAPTURE(truth, bias, sample_seconds);
  CHECK(proved >= 180);
  CHECK(covered >= proved * 9 / 10);
  CHECK(std::abs(sum / double(proved) / truth - 1) < 0.004);
}

TEST_CASE_METHOD(Work, "the proof drops lines that add nothing, and keeps one of two that do the same") {
  kernels = {{.name = "a", .found = "0=stream\n1=keep\n"}, {.name = "b", .found = "0=stream\n1=stream"}};
  size_t exact = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    Simulation simulation(
        [](auto policies) { return first_pays(policies) * (has(policies, "b:") ? 0.9 : 1); }, seed);
    simulation.load_bias = 0.003;
    const auto tuning = tune(simulation);
    const std::string policies = tuning->info.policies;
    REQUIRE(simulation.cost(policies) == 0.8 * 0.9);
    exact += std::ranges::count(policies, '\n') == 2 && has(tuning->verdict.dropped, "a:1=keep");
  }
  CHECK(exact >= 90);
}

TEST_CASE_METHOD(Work,
                 "no further pass over the lines starts that would end in the figure's half of the time") {
  kernels = {{.name = "a", .found = "0=stream\n1=keep\n"}, {.name = "b", .found = "0=stream\n1=stream"}};
  max_seconds = 60;
  Simulation simulation([](auto policies) { return first_pays(policies) * (has(policies, "b:") ? 0.9 : 1); });
  simulation.sample_seconds = 1;
  const auto tuning = tune(simulation);
  CHECK(tuning->verdict.proved);
  CHECK(simulation.clock - 3 * tuning->verdict.loads <= max_seconds / 2);
}

TEST_CASE_METHOD(Work, "a gain below the least asked for is measured, and not kept") {
  Simulation simulation([](auto policies) { return has(policies, "a:0=stream") ? 1 / 1.007 : 1; });
  const auto tuning = tune(simulation);
  CHECK(std::string(tuning->info.policies).empty());
  CHECK(tuning->info.speedup == 1);
  CHECK_THAT(tuning->verdict.text, contains("The default stays: in=stream gave 1.007x (1.007x to 1.007x)"));
}

TEST_CASE_METHOD(Work, "a gain that needs a warm cache is told as such, or refused if a cold one counts") {
  Simulation simulation(first_pays);
  simulation.cold_cost = flat;
  flags = 0;
  CHECK_THAT(tune(simulation)->verdict.text, contains("in=stream: 1.250x") && contains("Timed alone") &&
                                                 contains("from a cold cache 1.000x"));
  flags = CP_TUNE_COLD;
  CHECK(std::string(tune(simulation)->info.policies).empty());
  simulation.cold_cost = [](auto policies) { return has(policies, "a:0=stream") ? 1 / 1.1 : 1; };
  CHECK(std::abs(tune(simulation)->info.speedup - 1.1) < 1e-9);
}

TEST_CASE_METHOD(Work, "kernels are searched by their share, and the small ones not at all") {
  kernels = {{.name = "c", .program = program.get(), .share = 0.005},
             {.name = "b", .program = program.get(), .share = 0.1},
             {.name = "a", .program = program.get(), .share = 0.5}};
  Simulation simulation(
      [](auto policies) { return first_pays(policies) * (has(policies, "b:1=keep") ? 0.9 : 1); });
  const auto tuning = tune(simulation);
  CHECK(std::string(tuning->info.policies) == "a:0=stream\nb:1=keep\n");
  CHECK(simulation.stages.front() == "a: screening");
  CHECK(!tuning->verdict.kernels[0].searched);
  CHECK(std::string(tuning->verdict.kernels[1].rules) == "1=keep\n");
  CHECK(std::abs(tuning->info.speedup - 1 / 0.72) < 1e-9);

  max_seconds = 1e-6;
  CHECK_THAT(tune(simulation)->verdict.text,
             contains("a:in=stream: 1.250x") && contains("time ran out: 1 kernel"));
}

TEST_CASE_METHOD(Work, "slow work is run as few times as the proof allows") {
  kernels[0].found = "0=stream";
  Simulation simulation(first_pays);
  simulation.sample_seconds = 10;
  CHECK(tune(simulation)->verdict.proved);
  CHECK(simulation.clock == 6 * 3 * 10);
}

TEST_CASE_METHOD(Work, "refused lines get best_effort, and wrong ones are never kept") {
  Simulation simulation(first_pays);
  simulation.state = [](auto policies) {
    return has(policies, "a:0=stream\n") ? CP_CANDIDATE_STATE_REFUSED : CP_CANDIDATE_STATE_TIMED;
  };
  kernels[0].found = GENERATE(static_cast<const char*>(nullptr), "0=stream");
  CHECK(std::string(tune(simulation)->info.policies) == "a:0=stream,best_effort\n");
  simulation.state = [](auto policies) {
    return has(policies, "a:0=stream") ? CP_CANDIDATE_STATE_WRONG : CP_CANDIDATE_STATE_TIMED;
  };
  const auto tuning = tune(simulation);
  CHECK(std::string(tuning->info.policies).empty());
  CHECK_THAT(tuning->info.table, contains("wrong outputs"));
}

TEST_CASE_METHOD(Work, "the policy file names the launch sizes, and changes a program that names no policy") {
  kernels[0].min_blocks = 4;
  kernels[0].max_blocks = 64;
  Simulation simulation(first_pays);
  const std::string file = tune(simulation)->info.policy_file;
  CHECK(file.starts_with("version 2\n"));
  CHECK(file.ends_with("\nhost a:0=stream for 4..64 blocks\n"));

  const cp::TemporaryFolder folder;
  cp::write_file(folder / "tuned.policy", file);
  const cp::Program deployed(context, image);
  setenv("CP_POLICY_FILE", (folder / "tuned.policy").c_str(), 1);
  CHECK_NOTHROW(deployed.build());
  unsetenv("CP_POLICY_FILE");
  CHECK_THAT(std::string(deployed.output(device, CP_OUTPUT_REPORT)), contains("load stream applied"));
}

TEST_CASE_METHOD(Work, "cpTuneWork reports a caller's mistakes and failures, and unloads what it loaded") {
  int loaded = 0;
  cp_tune_work_t work = desc();
  work.data = &loaded;
  work.load = [](void* data, uint32_t count, cp_tune_code_t*) {
    *static_cast<int*>(data) += int(count);
    return CP_RESULT_SUCCESS;
  };
  work.unload = [](void* data, void*) { --*static_cast<int*>(data); };
  const auto refused = [&](const char* cause) {
    CHECK_THROWS_WITH(cp::Tuning::of_work(work), contains(cause));
  };
  refused("a time that is not above 0");
  work.time = [](void*, uint32_t, void* const*, bool, double*) { return CP_RESULT_ERROR_NOT_READY; };
  refused("the time callback returned CP_RESULT_ERROR_NOT_READY");
  kernels[0].name = "missing";
  refused("missing");
  kernels[0].share = 2;
  refused("share must be from 0 to 1");
  work.flags |= CP_TUNE_COLD;
  refused("timed alone");
  CHECK(loaded == 0);
}
