// cpctl exec
#include <sys/wait.h>

#include <iostream>

#include "tools/outputs.hpp"
#include "tools/program/child.hpp"
#include "tools/program/deployment.hpp"

namespace cp::tools {

int exec(const ExecCommand& command, const Strings& program) {
  Strings files = command.policy_files;
  if (const std::string deployed = environment("CP_POLICY_FILE"); !deployed.empty())
    files.push_back(deployed);
  const std::string report_file = command.report == "-" ? "" : command.report;
  if (!report_file.empty()) {
    require_separate("--report", {report_file}, files + program);
    require_writable(report_file);
  }
  Deployment deployment(command.policies, files);
  deployment.expect(program[0]);
  prepare_for_programs(OnSignal::leave_it_to_the_program, {report_file});

  Server server(deployment);
  const int status = run_program(program, server.name());
  const int stopped = server.finish();
  if (command.report == "-") std::cerr << deployment.report();
  if (!report_file.empty()) write_file(report_file, deployment.report());
  for (const std::string& warning : deployment.warnings())
    if (!stopped && WIFEXITED(status)) std::cerr << cat("cpctl: warning: ", warning, '\n');
  // A script may not pass on the status of a child that was stopped.
  return stopped && status == 0 ? stopped : pass_on(status);
}

}  // namespace cp::tools
