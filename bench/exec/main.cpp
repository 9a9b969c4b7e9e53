// What `cpctl exec` adds to a launch, and to a program's start with a warm cache.
//
//   cp-bench-exec [FILE]    FILE is PTX or a fatbin with the kernel `copy(in, out)`; there is a built-in one
#include <chrono>
#include <cstdio>
#include <sstream>

#include "program.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/process.hpp"
#include "support/spread.hpp"

namespace cp::bench {
namespace {

constexpr int start_rounds = 7;

constexpr std::string_view built_in = R"(.version 7.8
.target sm_75
.address_size 64
.visible .entry copy(.param .u64 in, .param .u64 out)
{
  .reg .b32 %r;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [in];
  ld.param.u64 %rd1, [out];
  ld.global.u32 %r, [%rd0];
  st.global.u32 [%rd1], %r;
  ret;
}
)";

// With no policy, the program runs by itself.
std::istringstream run(const std::string& policy, const char* mode, const std::string& file) {
  const Strings exec{own_folder() + "/cpctl", "exec", "--policy", policy, "--"};
  const ProcessResult result =
      run_process((policy.empty() ? Strings() : exec) + Strings{own_folder() + "/cp-bench-exec", mode, file});
  if (result.status != 0) fail(CP_RESULT_ERROR_SYSTEM, "the program failed: ", result.output);
  return std::istringstream(result.output);
}

void show_launch(const char* label, const std::string& policy, const std::string& file) {
  bool hooked = false;
  double plain = 0;
  Spread added{};
  if (!(run(policy, "--launches", file) >> hooked >> plain >> added.low >> added.median >> added.high) ||
      hooked == policy.empty())
    fail(CP_RESULT_ERROR_SYSTEM, "the launches of '", label, "' did not go the way that is to be timed");
  std::printf("%-34s %+7.1f ns (quartiles %+.1f to %+.1f), on the driver's %.0f ns\n", label, added.median,
              added.low, added.high, plain);
}

// The driver's own start takes far longer and varies by more than what is measured, so it is left out.
double start_milliseconds(const std::string& policy, const std::string& file) {
  const auto start = std::chrono::steady_clock::now();
  double driver = 0;
  if (!(run(policy, "--start", file) >> driver)) fail(CP_RESULT_ERROR_SYSTEM, "the program printed no time");
  return (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() - driver) * 1e3;
}

void show_start(const std::string& policy, const std::string& file) {
  std::vector<double> added;
  added.reserve(start_rounds);
  for (int round = 0; round < start_rounds; ++round)
    added.push_back(start_milliseconds(policy, file) - start_milliseconds("", file));
  const Spread more = spread(added);
  std::printf("%-34s %+7.1f ms (quartiles %+.1f to %+.1f)\n", "start, with a warm cache", more.median,
              more.low, more.high);
}

void compare(std::string file) {
  const TemporaryFolder folder;
  if (file.empty()) write_file(file = folder / "copy.ptx", built_in);
  show_launch("launch, no cpctl (the control)", "", file);
  show_launch("launch, a line for all sizes", "copy:0=stream", file);
  show_launch("launch, a line for some sizes", "copy:0=stream for 1..8 blocks", file);
  show_start("copy:0=stream", file);
}

}  // namespace
}  // namespace cp::bench

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string first = argc > 1 ? argv[1] : "";
  if (argc == 3 && first == "--start") {
    cp::bench::start_and_launch(argv[2]);
  } else if (argc == 3 && first == "--launches") {
    cp::bench::time_launches(argv[2]);
  } else {
    cp::bench::compare(first);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "cp-bench-exec: %s\n", error.what());
  return 1;
}
