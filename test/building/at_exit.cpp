// A build, and the first copy with a policy, in an atexit handler, on whichever adapter CP_ADAPTER names.
//
//   test-at-exit cold|warm
//
// With `warm` the process has built before, so the compilers have made statics that the exit destroys.
#include <unistd.h>

#include <cp/cp.hpp>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <optional>

namespace {

struct Session {
  cp::Device device = cp::Device::best();
  cp::Context context{device};
  cp::Queue queue{context};
};

std::optional<Session> session;  // Older than the handler, so destroyed after it.

// A handler may not call exit().
void expect(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  _exit(1);
}

cp::Program build(const cp::Context& context, int value) {
  constexpr const char* source =
      "#include <cp/kernel.h>\nCP_KERNEL void set(CP_GLOBAL int* out) { *out = VALUE; }";
  cp::Program program(context, cp::Image::from_code(source, "set.cu"));
  program.build({.options = {"-DVALUE=" + std::to_string(value)}});
  return program;
}

void build_and_run(int value) {
  const cp::Program program = build(session->context, value);
  const cp::Buffer<int> out(session->context, 1);
  session->queue.launch(program.kernel("set"), {}, out);
  expect(session->queue.read(out)[0] == value, "the kernel wrote another value");
}

void warm_up() {
  if (std::string_view(session->device.adapter()) != "level_zero") return build_and_run(1);
  // Level Zero's stand-in driver runs kernels on PoCL, which would crash at exit if it were started now.
  build(cp::Context(cp::Device::offline(session->device.target())), 1);
}

// The first such copy builds libcp's own kernels.
void copy_with_policy() {
  std::vector<int> values(1000);
  std::iota(values.begin(), values.end(), 1);
  const cp::Buffer<int> from(session->context, values.size());
  const cp::Buffer<int> to(session->context, values.size());
  session->queue.write(from, values);
  session->queue.fill(to, 0);
  session->queue.copy(to.data(), from.data(), from.bytes(), 0, CP_ACCESS_STREAM);
  expect(session->queue.read(to) == values, "the copy differs");
}

// Returns the work's result, and prints the message of a failure.
cp_result_t result_of(const char* what, void (*work)()) {
  try {
    work();
    return CP_RESULT_SUCCESS;
  } catch (const cp::Exception& error) {
    std::fprintf(stderr, "%s: %s\n", what, error.what());
    return error.result();
  }
}

// The compilers of cuda and opencl run in this process, so they may have destroyed their statics by now.
bool is_acceptable(cp_result_t result) {
  const std::string_view adapter = session->device.adapter();
  const bool may_refuse = adapter == "cuda" || adapter == "opencl";
  return result == CP_RESULT_SUCCESS || (may_refuse && result == CP_RESULT_ERROR_UNAVAILABLE);
}

void at_exit() {
  const cp_result_t copied = result_of("the copy", copy_with_policy);
  const bool has_policies = session->device.has(CP_FEATURE_TRANSFER_POLICIES);
  expect(has_policies ? is_acceptable(copied) : copied == CP_RESULT_ERROR_UNSUPPORTED,
         "the copy at exit has the wrong result");
  expect(is_acceptable(result_of("the build", [] { build_and_run(2); })), "the build at exit failed");
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc == 2 ? argv[1] : "";
  expect(mode == "cold" || mode == "warm", "usage: test-at-exit cold|warm");
  // Handlers run in reverse order, so this one runs after all that adapters and drivers set up for the exit.
  expect(std::atexit(at_exit) == 0, "atexit failed");
  expect(result_of("starting", [] { session.emplace(); }) == CP_RESULT_SUCCESS, "there is no device");
  if (mode == "warm") expect(result_of("the first build", warm_up) == CP_RESULT_SUCCESS, "nothing builds");
}
