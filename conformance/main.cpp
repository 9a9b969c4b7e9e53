// cp-conformance: Catch2's runner, with the options and the feature table of this suite.
#define CATCH_CONFIG_RUNNER
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "harness/builds.hpp"
#include "harness/partner.hpp"
#include "harness/table.hpp"

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using Catch::Clara::Opt;
using ListenerBase = Catch::EventListenerBase;
#else
using Catch::clara::Opt;
using ListenerBase = Catch::TestEventListenerBase;
#endif

namespace {

using namespace conformance;

class TableListener : public ListenerBase {
 public:
  using ListenerBase::ListenerBase;
  void testCaseStarting(const Catch::TestCaseInfo& info) override { name_ = info.name; }
  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    table::end_test(name_, stats.totals.assertions.passed, stats.totals.assertions.failed);
  }

 private:
  std::string name_;
};

int run(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == partner_option) {
    serve_as_partner();
    return 0;
  }
  std::string json_path;
  std::string binary_path;
  bool print_kernels = false;
  Catch::Session session;
  session.cli(
      session.cli() | Opt(json_path, "file")["--json"]("also write the feature table as JSON") |
      Opt(binary_path, "file")["--binary"]("the basic kernels, for an adapter that builds no source") |
      Opt(print_kernels)["--print-kernels"]("print the source of the basic kernels"));
  if (session.applyCommandLine(argc, argv) != 0) return 2;
  if (print_kernels) return (std::cout << basic_source()) ? 0 : 1;
  const Catch::ConfigData& config = session.configData();
  if (config.showHelp || config.listTests || config.listTags || config.listReporters) {
    session.run();
    return 0;
  }

  unsetenv("CP_POLICY_FILE");  // Tests set their own.
  find_devices();
  if (binary_path.empty() && !builds(CP_FORMAT_SOURCE)) {
    throw std::runtime_error(label(device()) + " builds no source: give --binary a build of --print-kernels");
  }
  use_binary(binary_path);
  const int status = session.run();
  release_programs();
  release_rig();

  table::print(std::cout);
  if (!json_path.empty()) {
    std::ofstream file(json_path);
    table::print_json(file);
    if (!file.flush()) throw std::runtime_error("cannot write " + json_path);
  }
  return status == 0 && table::tests_passed() > 0 ? 0 : 1;
}

}  // namespace

CATCH_REGISTER_LISTENER(TableListener)

int main(int argc, char** argv) try { return run(argc, argv); } catch (const std::exception& error) {
  std::cerr << "cp-conformance: " << error.what() << '\n';
  return 1;
}
