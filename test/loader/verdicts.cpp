// cp-conformance passes nothing that it did not test.
#include "child.hpp"

namespace {

// The output of a run that must fail.
std::string failing_run(const std::string& adapter, Strings arguments) {
  arguments.insert(arguments.begin(), CONFORMANCE);
  const auto run = cp::run_process(arguments, {"CP_ADAPTER=" + adapter, "CP_ADAPTER_PATH=" MINIMAL});
  INFO(run.output);
  CHECK(run.status == 1);
  return run.output;
}

}  // namespace

TEST_CASE("The conformance suite fails without a device, kernels or a test that runs") {
  CHECK_THAT(failing_run("minimal;!minimal", {}), contains("no device"));
  CHECK_THAT(failing_run("minimal", {}), contains("--binary"));
  for (const char* tag : {"[misspelt]", "[native]"}) {
    CHECK_THAT(failing_run("minimal", {"--binary", "examples/adapter/kernels.txt", tag}),
               contains("0 tests ran"));
  }
}

TEST_CASE("A failed conformance test shows in its feature's row") {
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "without_add", "number");
  CHECK_THAT(failing_run("minimal", {"--binary", folder / "without_add", "--json", folder / "table.json",
                                     "A kernel runs on every device"}),
             contains("execution             yes         FAILED"));
  CHECK_THAT(cp::read_file(folder / "table.json"), contains("\"FAILED\"") && contains("\"failed\": 1"));
}
