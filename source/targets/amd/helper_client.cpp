#include "targets/amd/helper_client.hpp"

#include "support/error.hpp"
#include "support/library.hpp"
#include "support/process.hpp"

namespace cp::compile {
namespace {

std::string program() { return own_folder() + "/cp-compile"; }

}  // namespace

std::string identity() { return file_identity(program()); }

Strings run(const Request& request, std::string& log) {
  if (!is_file(program())) fail(CP_RESULT_ERROR_UNAVAILABLE, program(), " is missing; it is part of libcp");
  const TemporaryFolder folder;
  write_numbered(folder / "input", request.inputs);
  Strings command{program(), request.command, request.target, folder.path()};
  command.insert(command.end(), request.libraries.begin(), request.libraries.end());
  command.emplace_back("--");
  command.insert(command.end(), request.options.begin(), request.options.end());
  const ProcessResult result = run_process(command, {"TMPDIR=" + folder.path()});
  log += result.output;
  if (result.status == 0) return read_numbered(folder / "output");

  const std::string said = result.output.empty() ? "" : cat(":\n", trim(result.output));
  if (!is_file(folder.path() + failure_name))
    fail(CP_RESULT_ERROR_BUILD_FAILED, "the compiler stopped with status ", result.status, said);
  const std::string failure = read_file(folder.path() + failure_name);
  const size_t space = failure.find(' ');
  fail(static_cast<cp_result_t>(parse_number(failure.substr(0, space)).value_or(CP_RESULT_ERROR_INTERNAL)),
       failure.substr(space + 1), said);
}

}  // namespace cp::compile
