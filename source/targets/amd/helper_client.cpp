#include "targets/amd/helper_client.hpp"

#include "support/error.hpp"
#include "support/library.hpp"
#include "support/tool.hpp"

namespace cp::compile {
namespace {

Tool helper() { return {"cp-compile", {own_folder() + "/cp-compile"}, "it is part of libcp"}; }

}  // namespace

std::string identity() { return helper().identity(); }

Strings run(const Request& request, std::string& log) {
  const TemporaryFolder folder;
  write_numbered(folder / "input", request.inputs);
  std::string said;
  const std::string result =
      helper().run({.arguments = Strings{request.command, request.target, folder.path()} + request.libraries +
                                 Strings{"--"} + request.options,
                    .outputs = {folder / "result"},
                    .subject = "AMD's compiler stopped",
                    // With its own cache on, comgr 3 preprocesses source in a separate step. That step also
                    // obeys the option that asks for IR, and the next then fails to read the IR as source.
                    .variables = {"TMPDIR=" + folder.path(), "AMD_COMGR_CACHE=0"}},
                   said);
  log += said;
  const size_t space = result.find(' ');
  const auto code =
      static_cast<cp_result_t>(parse_number(result.substr(0, space)).value_or(CP_RESULT_ERROR_INTERNAL));
  if (code != CP_RESULT_SUCCESS) fail(code, result.substr(space + 1), said.empty() ? "" : ":\n", trim(said));
  return read_numbered(folder / "output");
}

}  // namespace cp::compile
