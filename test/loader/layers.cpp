// CP_LAYERS and CP_LOG.
#include "child.hpp"

namespace {

std::string handles(const char* mistake, const std::string& layers, cp_result_t expected = CP_RESULT_SUCCESS,
                    const Strings& parts = {}) {
  return probe({"handles", mistake}, {"CP_LAYERS=" + layers, "CP_ADAPTER=host"}, expected, parts);
}

}  // namespace

TEST_CASE("Validation is silent on a correct program") { CHECK(handles("", "validate").empty()); }

TEST_CASE("Validation catches a stale or mistyped handle before it is read") {
  constexpr cp_result_t invalid = CP_RESULT_ERROR_INVALID_HANDLE;
  handles("stale", "validate", invalid, {"libcp validation: cpQueueWait: queue (0x", "was released"});
  handles("released-twice", "validate", invalid, {"libcp validation: cpQueueRelease", "was released"});
  handles("wrong-type", "validate", invalid, {"of type context, not queue"});
}

TEST_CASE("Validation lists leaks at exit, with their origin") {
  handles("leak", "validate", CP_RESULT_SUCCESS,
          {"leaked 1 context handle(s) from cpContextCreate", "leaked 1 queue handle(s) from cpQueueCreate",
           "leaked 1 allocation(s) from cpMemAlloc"});
  CHECK(handles("leak", "").empty());
}

TEST_CASE("Tracing prints each call with its arguments and result") {
  handles("", "trace", CP_RESULT_SUCCESS,
          {"cpMemAlloc(context=0x", "size=64, desc=NULL, pointer=", "cpContextRelease(context=0x",
           ") -> CP_RESULT_SUCCESS\n"});
  for (const char* both : {"validate,trace", " Trace , VALIDATE ,"}) {
    handles("stale", both, CP_RESULT_ERROR_INVALID_HANDLE,
            {") -> CP_RESULT_ERROR_INVALID_HANDLE \"cpQueueWait: queue"});
  }
}

TEST_CASE("A misspelt layer fails every call") {
  CHECK_THAT(handles("", "trace,validat", CP_RESULT_ERROR_INVALID_ARGUMENT,
                     {"cpListDevices: CP_LAYERS names 'validat'", "did you mean 'validate'"}),
             !contains("cpContextCreate"));
}

TEST_CASE("CP_LOG sets the least level that is printed") {
  const StandIns folder({"alpha", "broken"});
  const auto printed = [&](const std::string& level) {
    const std::string output = probe({"devices"}, {"CP_LOG=" + level, folder.setting()});
    std::string seen;
    for (const std::string kind : {"warning: going on", "info: a remark", "debug: list_devices"}) {
      seen += output.find("libcp " + kind) == std::string::npos ? '-' : kind[0];
    }
    return seen;
  };
  CHECK(printed("error") == "---");
  CHECK(printed("") == "w--");
  CHECK(printed("INFO") == "wi-");
  CHECK(printed("debug") == "wid");
  probe({"devices"}, {"CP_LOG=loud", folder.setting()}, CP_RESULT_SUCCESS, {"CP_LOG is 'loud'", "going on"});
}
