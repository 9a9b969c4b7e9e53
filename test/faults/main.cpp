// Fails each allocation and each driver call in turn. docs/testing.md says how to run it.
#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "branch.hpp"
#include "device_fault.hpp"
#include "driver.hpp"
#include "rounds.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/text.hpp"
#include "tuning.hpp"

using namespace faults;

namespace {

using Kind = Scenario::Kind;

// All that the devices say of themselves, less what changes from one moment to the next.
std::string describe_devices() {
  std::string text;
  for (const cp::Device device : cp::Device::all()) {
    text += cp::cat(device.name(), ' ', device.target());
    const char* name = nullptr;
    for (int i = 0; cpGetEnumName("cp_feature_t", i, &name) == CP_RESULT_SUCCESS; ++i)
      text += cp::cat(' ', name, '=', int{device.has(static_cast<cp_feature_t>(i))});
    for (int i = 0; cpGetEnumName("cp_device_property_t", i, &name) == CP_RESULT_SUCCESS; ++i) {
      uint64_t value = 0;
      if (i != CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES && i != CP_DEVICE_PROPERTY_MEMORY_BYTES &&
          cpDeviceGetProperty(device.get(), static_cast<cp_device_property_t>(i), &value) ==
              CP_RESULT_SUCCESS)
        text += cp::cat(' ', name, '=', value);
    }
    text += '\n';
  }
  return text;
}

std::string undisturbed_devices;

void list_devices(const Step& step) {
  step("list devices", cp::Device::all);
  if (const std::string now = describe_devices(); now != undisturbed_devices)
    throw std::runtime_error(cp::cat("a fault changed the devices from\n", undisturbed_devices, "to\n", now));
}

const Scenario start_up{"start-up", list_devices, Kind::once_only};
const Scenario job{"job", [](const Step& step) { run_job(step); }, Kind::repeatable};
const Scenario first_query{"first query", ask_for_policies, Kind::repeatable};
const Scenario cold_build{"cold build", run_cold_build, Kind::costly};
const Scenario driver_build{"cold build", run_cold_build, Kind::repeatable};

bool fail_allocations(const Scenario& scenario, Plan& plan) {
  bool right = true;
  for (const bool lasting : {false, true}) {
    plan.lasting = lasting;
    right &= fail_in_turn(scenario, plan, {CP_RESULT_ERROR_OUT_OF_MEMORY, ""});
  }
  return right;
}

// A try on the device is slow. So the made-up work goes first, and takes the sites that both have.
bool fail_tuner(Plan plan) {
  plan.only_tuner_frames = true;
  const auto tune = [&](const Step& step) {
    run_proof(step);
    run_tuning(step, !plan.lasting);
  };
  return fail_allocations({"tuning", tune, Kind::slow}, plan);
}

bool fail_driver_calls(const Scenario& scenario, Plan plan, const Relay& driver) {
  plan.source = Source::driver_call;
  bool right = true;
  for (const auto& [error, result, lasting] : {std::tuple{driver.unknown, CP_RESULT_ERROR_DRIVER, false},
                                               {driver.out_of_memory, CP_RESULT_ERROR_OUT_OF_MEMORY, false},
                                               {driver.unknown, CP_RESULT_ERROR_DRIVER, true}}) {
    set_driver_error(error.result);
    plan.lasting = lasting;
    right &= fail_in_turn(scenario, plan, {result, error.text});
  }
  return right;
}

bool lose(const Relay& driver) {
  set_driver_error(driver.lost.result);
  return run_in_child("lost device", [&] {
    require_no_leak([&] {
      require_lasting_fault([] { set_device_lost(true); }, driver.lost.text);
      set_device_lost(false);
    });
  });
}

bool fault_kernel(const std::string& adapter) {
  return run_in_child("kernel fault", [&] {
    const auto fault = [&] { require_lasting_fault(nullptr, adapter == "host" ? "sound" : "assert"); };
    // A GPU may stay faulted for as long as the process lives.
    adapter == "host" ? require_no_leak(fault) : fault();
  });
}

int run(int argc, char** argv) {
  std::string adapter;
  std::vector<std::string> parts;
  std::string driver_path;
  Plan plan;
  CLI::App app("Fails each allocation and each driver call in turn.");
  app.add_option("adapter", adapter)->required();
  app.add_option("parts", parts)
      ->required()
      ->check(CLI::IsMember({"allocations", "cold-build", "first-query", "tuner", "driver-calls",
                             "driver-build", "lost-device", "kernel-fault"}));
  app.add_option("--driver", driver_path, "The driver's library; the driver- parts and lost-device need it")
      ->check(CLI::ExistingFile);
  app.add_flag("--exhaustive", plan.exhaustive, "Fail each pass through a site, not only the first");
  app.add_option("--depth", plan.depth, "The frames that tell one site from another")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  const cp::TemporaryFolder folder;
  set_working_folder(folder / "work");
  std::filesystem::create_directories(folder / "work/scratch");
  setenv("CP_ADAPTER", adapter.c_str(), 1);
  setenv("CP_CACHE_DIR", (folder / "work/cache").c_str(), 1);
  setenv("TMPDIR", (folder / "work/scratch").c_str(), 1);
  const std::string tree = cp::parent_folder(cp::own_folder());
  watch_adapter(tree + "/lib/libcp_adapter_" + adapter + ".so");
  const Relay* connected =
      driver_path.empty()
          ? nullptr
          : &connect_relay(tree + "/stand-ins/relays/lib" + adapter + "_relay.so", driver_path);
  const auto driver = [&]() -> const Relay& {
    return connected ? *connected : throw std::runtime_error("give --driver");
  };

  // This also warms the cache.
  if (!run_in_child("job with no fault", [&] {
        run_job(run_once);
        cp::write_file(folder / "devices", describe_devices());
      }))
    return 1;
  undisturbed_devices = cp::read_file(folder / "devices");
  bool right = true;
  for (const std::string& part : parts) {
    for (const Scenario& scenario : {start_up, job}) {
      if (part == "allocations") right &= fail_allocations(scenario, plan);
      if (part == "driver-calls") right &= fail_driver_calls(scenario, plan, driver());
    }
    if (part == "cold-build") right &= fail_allocations(cold_build, plan);
    if (part == "first-query") right &= fail_allocations(first_query, plan);
    if (part == "tuner") right &= fail_tuner(plan);
    if (part == "driver-build") right &= fail_driver_calls(driver_build, plan, driver());
    if (part == "lost-device") right &= lose(driver());
    if (part == "kernel-fault") right &= fault_kernel(adapter);
  }
  std::cout << (right ? "All passed\n" : "FAILED\n");
  return right ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try { return run(argc, argv); } catch (const std::exception& error) {
  std::cerr << "test-faults: " << error.what() << '\n';
  return 1;
}
