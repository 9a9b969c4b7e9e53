// Finding, selecting and loading adapters.
#include <dlfcn.h>

#include "child.hpp"
#include "support/text.hpp"

namespace {

constexpr cp_result_t success = CP_RESULT_SUCCESS;

// The adapters beside the loader that may find hardware.
const std::string no_hardware = "!cuda;!hip;!level_zero;!opencl";

}  // namespace

TEST_CASE("CP_ADAPTER selects adapters and devices, in its order") {
  const StandIns folder({"alpha", "gpu"});
  for (const auto& [selection, devices] : std::vector<std::pair<std::string, std::string>>{
           {"host", "host:0"},
           {"alpha", "alpha:0 alpha:1 alpha:2"},
           {"alpha:2,0", "alpha:2 alpha:0"},
           {"host;gpu:1", "host:0 gpu:1"},
           {"alpha:1;alpha", "alpha:1 alpha:0 alpha:2"},
           {"alpha;!alpha:1", "alpha:0 alpha:2"},
           {" Alpha : 1 , 1 ;; HOST ;", "alpha:1 host:0"},
           {no_hardware + ";!gpu;!alpha:0,1", "alpha:2 host:0"}}) {
    probe({"devices"}, {"CP_ADAPTER=" + selection, folder.setting()}, success,
          {"devices: " + devices + '\n'});
  }
}

TEST_CASE("By default GPUs come first and the host last") {
  const StandIns folder({"alpha", "gpu", "zeta", "absent"});
  const std::string output = probe({"devices"}, {folder.setting()}, success,
                                   {"gpu:2", "alpha:2", "zeta:2", " host:0\n", "started gpu\n"});
  CHECK(output.find("gpu:2") < output.find("alpha:0"));
  CHECK_THAT(output, !contains("no card shows"));
}

TEST_CASE("A wrong CP_ADAPTER is explained, and nothing stands in for it") {
  const StandIns folder({"alpha"});
  const auto refused = [&](const std::string& selection, cp_result_t result, const Strings& parts) {
    CHECK_THAT(probe({"devices"}, {"CP_ADAPTER=" + selection, folder.setting()}, result, parts),
               !contains("devices:"));
  };
  refused("hots", CP_RESULT_ERROR_INVALID_ARGUMENT, {"'hots'", "alpha, ", "did you mean 'host'"});
  refused("!hots", CP_RESULT_ERROR_INVALID_ARGUMENT, {"'hots'"});
  refused("alpha,host", CP_RESULT_ERROR_INVALID_ARGUMENT, {"';'"});
  refused("alpha:first", CP_RESULT_ERROR_INVALID_ARGUMENT, {"'first'", "device number"});
  refused("alpha:", CP_RESULT_ERROR_INVALID_ARGUMENT, {"device number"});
  refused("alpha:4294967296", CP_RESULT_ERROR_INVALID_ARGUMENT, {"4294967296"});
  refused("alpha:3;host", CP_RESULT_ERROR_NOT_FOUND, {"alpha:3", "3 device"});
  refused("host;!host", CP_RESULT_ERROR_NOT_FOUND, {"selects no device"});
  refused(no_hardware + ";!alpha;!host", CP_RESULT_ERROR_NOT_FOUND, {"no device"});
}

TEST_CASE("CP_HOST_DEVICES sets the number of host devices") {
  probe({"devices"}, {"CP_ADAPTER=host", "CP_HOST_DEVICES=2"}, success, {"devices: host:0 host:1\n"});
  for (const std::string wrong : {"0", "two", "-1", "100000"}) {
    probe({"devices"}, {"CP_HOST_DEVICES=" + wrong, "CP_ADAPTER=host"}, CP_RESULT_ERROR_INVALID_ARGUMENT,
          {"CP_HOST_DEVICES", "'" + wrong + "'"});
  }
}

TEST_CASE("A missing driver is named with the dynamic linker's words") {
  if (!cp::is_file(LIBRARY_FOLDER "/libcp_adapter_cuda.so")) {
    probe({"devices"}, {"CP_ADAPTER=cuda"}, CP_RESULT_ERROR_UNAVAILABLE, {"libcp_adapter_cuda.so"});
    return;
  }
  // A file that is no library hides the driver where the machine has one.
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "libcuda.so.1", "no library");
  const Strings settings{"CP_ADAPTER=cuda", "LD_LIBRARY_PATH=" + folder.path()};
  probe({"devices"}, settings, CP_RESULT_ERROR_UNAVAILABLE, {"libcuda.so.1", "file too short"});
  probe({"offline", "sm_90"}, settings);
  if (!dlopen("libcuda.so.1", RTLD_LAZY)) {
    const std::string reason = dlerror();
    probe({"devices"}, {"CP_ADAPTER=cuda;host"}, CP_RESULT_ERROR_UNAVAILABLE, {"libcuda.so.1", reason});
  }
}

TEST_CASE("CP_ADAPTER_PATH is searched in order, before the loader's folder") {
  const StandIns first({"alpha", "host"});
  const StandIns second({"alpha", "beta"});
  probe(
      {"adapters"}, {first.setting() + "::" + (first / "missing") + ':' + second.path(), "CP_ADAPTER=beta"},
      success,
      {first / "libcp_adapter_alpha.so", first / "libcp_adapter_host.so", second / "libcp_adapter_beta.so"});
  probe({"devices"}, {"CP_ADAPTER=alpha"}, CP_RESULT_ERROR_INVALID_ARGUMENT, {"'alpha'"});
  probe({"devices"}, {"CP_ADAPTER_PATH=lib"}, CP_RESULT_ERROR_INVALID_ARGUMENT, {"'lib'", "absolute"});
}

TEST_CASE("An adapter is loaded only if it is selected, and started only for its devices") {
  const StandIns folder({"alpha", "beta"});
  CHECK(probe({"list"}, {folder.setting()}).empty());
  for (const std::string& selection : Strings{"alpha", no_hardware + ";!beta"}) {
    const Strings settings{"CP_ADAPTER=" + selection, folder.setting()};
    const std::string started = selection == "alpha" ? "started alpha by name\n" : "started alpha\n";
    CHECK_THAT(probe({"devices"}, settings, success, {"loaded alpha", started}), !contains("loaded beta"));
    CHECK_THAT(probe({"adapters"}, settings, success,
                     {"alpha is CP_ADAPTER_STATE_READY with 3 ()", "beta is CP_ADAPTER_STATE_NOT_SELECTED"}),
               !contains("loaded beta"));
    CHECK_THAT(
        probe({"offline", "abacus"}, settings, CP_RESULT_ERROR_NOT_FOUND, {"'abacus'", "loaded alpha"}),
        !contains("loaded beta") && !contains("started"));
  }
}

TEST_CASE("An adapter that fails is an error if it is named, and otherwise a warning") {
  const StandIns folder({"broken", "unwilling", "future", "unversioned", "tableless", "unmarked"});
  cp::write_file(folder / "libcp_adapter_stub.so", "no library");
  cp::write_file(folder / "libcp_adapter_other.so", cp::read_file(LIBRARY_FOLDER "/libcp_loader.so"));
  for (const auto& [name, reason] :
       std::vector<std::pair<std::string, std::string>>{{"broken", "the driver said 999"},
                                                        {"unwilling", "not today"},
                                                        {"future", "needs interface version"},
                                                        {"unversioned", "needs interface version 0"},
                                                        {"tableless", "no dispatch table"},
                                                        {"unmarked", "dispatch pointer"},
                                                        {"stub", "file too short"},
                                                        {"other", "has no cpAdapterInit"}}) {
    const Strings named{"CP_ADAPTER=host;" + name, folder.setting()};
    probe({"devices"}, named, name == "broken" ? CP_RESULT_ERROR_DRIVER : CP_RESULT_ERROR_UNAVAILABLE,
          {"CP_ADAPTER names " + name, reason});
    probe({"adapters"}, named, success, {name + " is CP_ADAPTER_STATE_FAILED with 0", reason});
    probe({"devices"}, {"CP_ADAPTER=" + no_hardware, folder.setting()}, success,
          {"libcp warning: going on without the adapter " + name, reason, "devices: host:0\n"});
  }
}

TEST_CASE("An adapter without hardware says how it saw that") {
  const StandIns folder({"absent"});
  const Strings settings{"CP_ADAPTER=absent", folder.setting()};
  probe({"devices"}, settings, CP_RESULT_ERROR_NOT_FOUND, {"no card shows"});
  probe({"adapters"}, settings, success, {"absent is CP_ADAPTER_STATE_NO_DEVICE with 0 (no card shows)"});
}

TEST_CASE("A table may be longer or shorter than the loader's") {
  const StandIns folder({"long", "short"});
  const std::string image = folder / "kernel.cu";
  cp::write_file(image, "int x;");
  probe({"build", image}, {"CP_ADAPTER=long", folder.setting()});
  probe({"build", image}, {"CP_ADAPTER=short", folder.setting()}, CP_RESULT_ERROR_UNSUPPORTED,
        {"format", "cpProgramBuild: the short adapter does not have this function"});
  probe({"handles"}, {"CP_ADAPTER=long", folder.setting()}, CP_RESULT_ERROR_UNSUPPORTED, {"cpQueueCreate"});
}

TEST_CASE("Two adapters' handles do not mix") {
  const StandIns folder({"alpha"});
  const Strings settings{"CP_ADAPTER=host;alpha", folder.setting()};
  probe({"mix", "context"}, settings, CP_RESULT_ERROR_INVALID_ARGUMENT, {"host's", "alpha's"});
  probe({"mix", "queue"}, settings, CP_RESULT_ERROR_INVALID_HANDLE, {"another adapter"});
}

TEST_CASE("The loader exports only the API, and each adapter only its entry point") {
  size_t adapters = 0;
  for (const std::string& file : cp::list_folder(LIBRARY_FOLDER)) {
    const bool adapter = file.starts_with("libcp_adapter_");
    if (!adapter && file != "libcp_loader.so") continue;
    INFO(file);
    const auto symbols =
        cp::run_process({NM, "--dynamic", "--defined-only", "--just-symbols", LIBRARY_FOLDER "/" + file});
    if (adapter) {
      ++adapters;
      CHECK(symbols.output == "cpAdapterInit\n");
      continue;
    }
    const std::string header = cp::read_file("include/cp/cp.h");
    for (const std::string_view symbol : cp::split(cp::trim(symbols.output), '\n')) {
      INFO(symbol);
      CHECK(header.find(cp::cat("CP_API cp_result_t ", symbol, '(')) != std::string::npos);
    }
  }
  CHECK(adapters > 0);
}
