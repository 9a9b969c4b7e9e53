// The tuner on the host device: what it runs, checks and puts back. Nothing here depends on a timing.
#include <algorithm>
#include <cp/cp.hpp>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "catch.hpp"

namespace {

constexpr const char* kSource = R"(
#include <cp/kernel.h>
CP_VARIABLE int step = 1;
CP_VARIABLE int launches;
CP_EXTERN_VARIABLE int on_host;
CP_KERNEL void add(int* data) {
  data[cp_global_id(0)] += step;
  if (cp_global_id(0) == 0) cp_atomic_add(&launches, 1), cp_atomic_add(&on_host, 1);
}
CP_KERNEL void twice(const int* in, int* out) { out[cp_global_id(0)] = 2 * in[cp_global_id(0)]; }
)";
constexpr uint32_t kCount = 8;

int on_host = 0;

struct Fixture {
  Fixture() {
    on_host = 100;
    image.register_variable("on_host", on_host, CP_VARIABLE_KIND_HOST);
    program = cp::Program(context, image);
    program.build();
    std::iota(initial.begin(), initial.end(), 0);
    queue.write(data, initial);
    queue.fill(out, -1);
    queue.write(program.variable("step"), 5);
  }

  void check_untouched() const {
    CHECK(queue.read(data) == initial);
    CHECK(queue.read(out) == std::vector<int>(kCount, -1));
    CHECK(queue.read<int>(program.variable("launches")) == 0);
    CHECK(on_host == 100);
  }

  cp_tune_desc_t desc() {
    return {.context = context.get(),
            .image_count = 1,
            .images = &handle,
            .program = program.get(),
            .step_count = 2,
            .steps = steps,
            .range_count = 2,
            .ranges = ranges,
            .data = this,
            .choice_count = 1,
            .choices = choices};
  }

  static Fixture& of(void* data) { return *static_cast<Fixture*>(data); }

  static cp_result_t run(void* data, const cp_tune_trial_t* trial) {
    const cp_result_t result = cpEnqueueLaunch(trial->queue, trial->kernels[0], &of(data).add);
    return result ? result : cpEnqueueLaunch(trial->queue, trial->kernels[1], &of(data).twice);
  }

  // Launches through `callback` and not through the steps.
  cp_tune_desc_t desc_with(decltype(cp_tune_desc_t::run) callback) {
    steps[0].launch = steps[1].launch = nullptr;
    cp_tune_desc_t result = desc();
    result.run = callback;
    return result;
  }

  // Whether the trial runs `twice` under a policy.
  static bool has_policy(const cp_tune_trial_t* trial) {
    cp_kernel_handle_t plain = nullptr;
    cp::check(cpProgramGetKernel(trial->program, "twice", &plain));
    return cp::Kernel(plain).get() != trial->kernels[1];
  }

  cp::Device device = cp::Device::best();
  cp::Context context{device};
  cp::Image image = cp::Image::from_code(kSource, "tuned.cu");
  cp_image_handle_t handle = image.get();
  cp::Program program;
  cp::Buffer<int> data{context, kCount};
  cp::Buffer<int> out{context, kCount};
  cp::Queue queue{context};
  std::vector<int> initial = std::vector<int>(kCount);
  void* pointers[2] = {data.data(), out.data()};
  const void* arguments[2] = {&pointers[0], &pointers[1]};
  cp_launch_desc_t add{
      .grid = {1, 1, 1}, .block = {kCount, 1, 1}, .argument_count = 1, .arguments = arguments};
  cp_launch_desc_t twice{
      .grid = {1, 1, 1}, .block = {kCount, 1, 1}, .argument_count = 2, .arguments = arguments};
  cp_tune_step_t steps[2] = {{"add", &add}, {"twice", &twice}};
  cp_tune_range_t ranges[2] = {{data.data(), data.bytes()}, {out.data(), out.bytes()}};
  const char* choices[2] = {"store.stream", "store.evict_first"};
  int calls = 0;
};

size_t count(const cp::Tuning& tuning, cp_candidate_state_t state) {
  const cp_tuning_info_t& info = tuning.info();
  return std::ranges::count(info.candidates, info.candidates + info.candidate_count, state,
                            &cp_tune_candidate_t::state);
}

}  // namespace

TEST_CASE_METHOD(Fixture,
                 "a sequence runs on the caller's data and variables, and leaves them as they were") {
  cp_tune_desc_t job = desc();
  job.flags = GENERATE(cp_tune_flags_t{0}, cp_tune_flags_t{CP_TUNE_REPEATABLE});
  job.check = [](void* self, const cp_tune_trial_t* trial, bool* right) {
    *right = of(self).out.data()[3] == 2 * (3 + 5) && on_host == 101 &&
             trial->reference == (of(self).calls++ == 0);
    return CP_RESULT_SUCCESS;
  };
  const cp::Tuning tuning(job);
  CHECK(count(tuning, CP_CANDIDATE_STATE_TIMED) == 4);
  CHECK(calls == 5);
  CHECK_THAT(tuning.info().table, contains("add:data=store.stream twice:out=store.stream"));
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "an access that is lenient in source does not make a policy lenient") {
  const cp::Image lenient = cp::Image::from_code(R"(
    #include <cp/kernel.h>
    CP_KERNEL void twice(const int* in, int* out) { *out = cp_load<CP_ACCESS_KEEP | CP_ACCESS_BEST_EFFORT>(in); })",
                                                 "lenient.cu");
  handle = lenient.get();
  cp_tune_desc_t job = desc();
  job.program = nullptr;
  job.steps = &steps[1];
  job.step_count = 1;
  const cp::Tuning tuning(job);
  CHECK_THAT(tuning.info().table, contains("out=store.stream") && !contains("best_effort"));
}

TEST_CASE_METHOD(Fixture, "candidates with the same code are timed once, and CP_POLICY_FILE is not read") {
  cp_tune_desc_t job = desc();
  job.choice_count = 2;
  job.flags = CP_TUNE_EXHAUSTIVE;
  job.program = nullptr;
  setenv("CP_POLICY_FILE", "/nonexistent", 1);
  cp_tuning_handle_t raw = nullptr;
  CHECK(cpTune(&job, &raw) == CP_RESULT_SUCCESS);
  unsetenv("CP_POLICY_FILE");
  cpTuningRelease(raw);
  const cp::Tuning tuning(job);
  CHECK(count(tuning, CP_CANDIDATE_STATE_TIMED) == 4);
  CHECK(count(tuning, CP_CANDIDATE_STATE_DUPLICATE) == 5);
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "one wrong byte rules a candidate out") {
  cp_tune_desc_t job = desc_with([](void* self, const cp_tune_trial_t* trial) {
    const cp_result_t result = run(self, trial);
    const char wrong = 99;
    char* last = reinterpret_cast<char*>(of(self).out.data() + kCount) - 1;
    return result || !has_policy(trial) ? result : cpEnqueueFill(trial->queue, last, &wrong, 1, 1);
  });
  // An odd start takes the comparison's other path.
  const size_t skipped = GENERATE(0, 1);
  cp_tune_range_t parts[] = {ranges[0],
                             {out.data(), skipped},
                             {reinterpret_cast<char*>(out.data()) + skipped, out.bytes() - skipped}};
  job.range_count = 3;
  job.ranges = parts;
  const cp::Tuning tuning(job);
  CHECK(count(tuning, CP_CANDIDATE_STATE_WRONG) == 2);
  CHECK_THAT(tuning.info().policies, !contains("twice"));
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "a failing callback ends the search with the data put back") {
  cp_tune_desc_t job = desc();
  job.progress = [](void*, const cp_tune_progress_t* progress) {
    return progress->done ? CP_RESULT_ERROR_NOT_READY : CP_RESULT_SUCCESS;
  };
  cp_tuning_handle_t tuning = nullptr;
  CHECK(cpTune(&job, &tuning) == CP_RESULT_ERROR_NOT_READY);
  CHECK(tuning == nullptr);
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "reset and check callbacks stand in for ranges") {
  cp_tune_desc_t job = desc_with(run);
  job.range_count = 0;
  job.reset = [](void* self, const cp_tune_trial_t* trial) {
    const int unwritten = -1;
    cpEnqueueFill(trial->queue, of(self).out.data(), &unwritten, sizeof unwritten, of(self).out.bytes());
    return cpEnqueueCopy(trial->queue, of(self).data.data(), of(self).initial.data(), of(self).data.bytes());
  };
  CHECK_THROWS_WITH(cp::Tuning(job), contains("nothing tells whether outputs are right"));
  job.check = [](void* self, const cp_tune_trial_t*, bool* right) {
    *right = of(self).out.data()[0] == 10;
    return CP_RESULT_SUCCESS;
  };
  CHECK(count(cp::Tuning(job), CP_CANDIDATE_STATE_TIMED) == 4);
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "memory behind a struct, or behind a choice of two pointers, needs a range too") {
  const cp::Image other = cp::Image::from_code(R"(
    struct Pair { int *first, *second; };
    extern "C" __global__ void in_struct(Pair pair) { *pair.first += 1, *pair.second += 1; }
    extern "C" __global__ void either(int* a, int* b) { (threadIdx.x ? a : b)[threadIdx.x] += 1; })",
                                               "other.cu", CP_FORMAT_SOURCE);
  int* const pointers[] = {data.data(), out.data()};
  const void* const arguments[] = {pointers, pointers + 1};
  const bool in_struct = GENERATE(true, false);
  const cp_launch_desc_t launch{
      .grid = {1, 1, 1}, .block = {2, 1, 1}, .argument_count = in_struct ? 1U : 2U, .arguments = arguments};
  steps[0] = {in_struct ? "in_struct" : "either", &launch};
  handle = other.get();
  cp_tune_desc_t job = desc();
  job.program = nullptr;
  job.step_count = job.range_count = 1;
  CHECK_THROWS_WITH(cp::Tuning(job), contains(in_struct ? "writes operand 0+8" : "may write operand 1"));
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "what cannot be tuned safely is refused with its cause") {
  cp_tune_desc_t job = desc();
  const auto refused = [&](const char* cause) { CHECK_THROWS_WITH(cp::Tuning(job), contains(cause)); };
  SECTION("a written operand with no range") {
    job.range_count = 1;
    refused("twice writes operand 1");
  }
  SECTION("outputs that vary") {
    job = desc_with([](void* self, const cp_tune_trial_t* trial) {
      return cpEnqueueFill(trial->queue, of(self).out.data(), &++of(self).calls, sizeof(int), sizeof(int));
    });
    refused("two unmodified runs give different outputs");
  }
  SECTION("a choice that the device lacks") {
    choices[0] = "bypass_l1";
    refused("cannot honour the choice 'bypass_l1'");
  }
  SECTION("a binary") {
    const auto binary = cp::Image::from_code(program.output(device, CP_OUTPUT_BINARY), "tuned.bin");
    binary.register_variable("on_host", on_host, CP_VARIABLE_KIND_HOST);
    handle = binary.get();
    refused("binary");
  }
  SECTION("mistakes in the descriptor") {
    choices[0] = "straem";
    refused("did you mean 'stream'");
    steps[0].kernel = "missing";
    refused("missing");
    job.run = run;
    refused("either every step has a launch");
    const cp_tune_tolerance_t unknown{};
    job.next = &unknown;
    refused("knows no extension");
  }
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "the verdict says whether the kernel had its neighbours") {
  cp_tune_desc_t job = desc();
  job.step_count = GENERATE(1, 2);
  job.flags = CP_TUNE_SEARCH_ONLY;
  const cp::Tuning tuning(job);
  CHECK(tuning.verdict().among_neighbours == (job.step_count == 2));
  CHECK_THAT(tuning.info().policy_file, contains(job.step_count == 2 ? "real neighbours" : "Timed alone"));
  CHECK(tuning.verdict().kernel_count == job.step_count);
  CHECK(tuning.info().speedup == 1);
}

TEST_CASE_METHOD(Fixture, "a gain on the device goes through the proof, warm and cold") {
  // Plain code has a long wait beside it.
  cp_tune_desc_t job = desc_with([](void* self, const cp_tune_trial_t* trial) {
    cp_kernel_handle_t plain = nullptr;
    cp::check(cpProgramGetKernel(trial->program, "twice", &plain));
    const auto wait = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); };
    if (cp::Kernel(plain).get() == trial->kernels[0])
      cp::check(cpEnqueueHostFunction(trial->queue, wait, nullptr));
    return cpEnqueueLaunch(trial->queue, trial->kernels[0], &of(self).twice);
  });
  job.steps = &steps[1];
  job.step_count = 1;
  job.max_seconds = 0.001;
  const cp::Tuning tuning(job);
  const cp_tuning_verdict_t verdict = tuning.verdict();
  CHECK(verdict.loads >= 6);
  // Whatever a busy machine did to the timings, the parts of the outcome agree.
  CHECK(verdict.proved == (std::string(tuning.info().policies) == "twice:1=store.stream\n"));
  CHECK(verdict.proved == (verdict.cold.value > 0));
  CHECK(tuning.info().speedup == (verdict.proved ? verdict.gain.value : 1));
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "floats that drift are not taken to vary, since some memory is not put back") {
  cp_tune_desc_t job = desc_with([](void* self, const cp_tune_trial_t* trial) {
    const float value = 1000 + 0.001F * float(++of(self).calls);
    return cpEnqueueFill(trial->queue, of(self).out.data(), &value, sizeof value, of(self).out.bytes());
  });
  const cp_tune_element_t elements[] = {CP_TUNE_ELEMENT_EXACT, CP_TUNE_ELEMENT_F32};
  const cp_tune_tolerance_t tolerance{.type = CP_TUNE_EXTENSION_TOLERANCE, .elements = elements};
  job.next = &tolerance;
  CHECK_THROWS_WITH(cp::Tuning(job), contains("written memory is not put"));
  check_untouched();
}

TEST_CASE_METHOD(Fixture, "floats that vary are held to a tolerance, which is given or learnt") {
  // `out` gets 1000 and a little, which differs in each run, and is 1 too large under a policy on `twice`.
  cp_tune_desc_t job = desc_with([](void* self, const cp_tune_trial_t* trial) {
    const float value = 1000 + 0.001F * float(++of(self).calls % 3) + float(has_policy(trial));
    return cpEnqueueFill(trial->queue, of(self).out.data(), &value, sizeof value, of(self).out.bytes());
  });
  const cp_tune_element_t elements[] = {CP_TUNE_ELEMENT_EXACT, CP_TUNE_ELEMENT_F32};
  cp_tune_tolerance_t tolerance{.type = CP_TUNE_EXTENSION_TOLERANCE, .elements = elements};
  job.next = &tolerance;
  job.flags = CP_TUNE_SEARCH_ONLY;
  const auto [given, wrong] = GENERATE(std::pair{0.0, 2U}, std::pair{1e-4, 2U}, std::pair{1e-2, 0U});
  tolerance.tolerance = given;
  const cp::Tuning tuning(job);
  CHECK(count(tuning, CP_CANDIDATE_STATE_WRONG) == wrong);
  CHECK(count(tuning, CP_CANDIDATE_STATE_TIMED) == 4 - wrong);
  tolerance.tolerance = 1e-9;
  CHECK_THROWS_WITH(cp::Tuning(job), contains("two unmodified runs give different outputs"));
  check_untouched();
}
