// Which devices are listed, as cpctl shows them.
#include "catch.hpp"
#include "support/process.hpp"

namespace {

std::string devices(const std::vector<std::string>& settings) {
  return cp::run_process({CPCTL, "devices"}, settings).output;
}

}  // namespace

TEST_CASE("PoCL's devices are listed only by name") {
  CHECK_THAT(devices({"CP_ADAPTER=opencl"}), contains("opencl:1"));
  const std::string unnamed = devices({"CP_ADAPTER="});
  CHECK_THAT(unnamed, contains("host:0") && !contains("opencl:0") && !contains("without the adapter opencl"));
}

TEST_CASE("A device without pointers is left out with that reason") {
  const std::string some = devices({"OPENCL_LAYERS=" LAYER, "HIDE=second"});
  CHECK_THAT(some,
             contains("opencl:0") && !contains("opencl:1") && contains("neither shared virtual memory"));
  const std::string none = devices({"OPENCL_LAYERS=" LAYER, "HIDE=svm"});
  CHECK_THAT(none, !contains("opencl:0") && contains("neither shared virtual memory"));
}
