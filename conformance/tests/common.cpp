// Errors, names, adapters and the checks that every function shares.
#include <algorithm>
#include <cstdio>
#include <thread>

#include "harness/builds.hpp"

using namespace conformance;

TEST_CASE("The version has three numbers", "[common][no-results]") {
  const char* version = nullptr;
  ok(cpGetVersion(&version));
  unsigned part = 0;
  char rest = 0;
  CHECK(std::sscanf(version, "%u.%u.%u%c", &part, &part, &part, &rest) == 3);
}

TEST_CASE("Enum values and flags have names", "[common][no-results]") {
  CHECK(enum_name("cp_result_t", CP_RESULT_ERROR_NOT_BUILT) == "CP_RESULT_ERROR_NOT_BUILT");
  CHECK(enum_name("cp_access_flags_t", CP_ACCESS_KEEP) == "CP_ACCESS_KEEP");
  const char* name = nullptr;
  fails(cpGetEnumName("cp_result_t", 9999, &name), CP_RESULT_ERROR_NOT_FOUND, {"cp_result_t", "9999"});
  fails(cpGetEnumName("cp_nothing_t", 0, &name), CP_RESULT_ERROR_NOT_FOUND, {"cp_nothing_t"});
}

TEST_CASE("An error message is its thread's own, and outlasts a success", "[common][no-results]") {
  fails(cpGetVersion(nullptr), CP_RESULT_ERROR_INVALID_ARGUMENT, {"cpGetVersion", "version", "NULL"});
  std::string before;
  std::string after;
  std::thread([&] {
    before = last_error();
    cpQueueWait(nullptr);
    after = last_error();
  }).join();
  CHECK(before.empty());
  CHECK_THAT(after, contains("cpQueueWait"));
  const char* version = nullptr;
  ok(cpGetVersion(&version));
  CHECK_THAT(last_error(), contains("cpGetVersion"));
}

TEST_CASE("The adapter under test is listed as ready, with its devices", "[common][no-results]") {
  uint32_t count = 0;
  const cp_adapter_handle_t* adapters = nullptr;
  ok(cpListAdapters(&count, &adapters));
  Devices listed_devices;
  for (uint32_t i = 0; i < count; ++i) {
    cp_adapter_info_t info{};
    ok(cpAdapterGetInfo(adapters[i], &info));
    CHECK_THAT(info.path, contains(std::string("libcp_adapter_") + info.name));
    CHECK((info.state == CP_ADAPTER_STATE_READY || !std::string(info.reason).empty()));
    if (info.name != text(CP_DEVICE_STRING_ADAPTER)) continue;
    CHECK(info.state == CP_ADAPTER_STATE_READY);
    listed_devices.assign(info.devices, info.devices + info.device_count);
  }
  CHECK(std::ranges::is_permutation(listed_devices, devices()));
}

TEST_CASE("A NULL handle is named", "[common][no-results]") {
  const auto refused = [](cp_result_t result, const char* name, Where where = Where::current()) {
    fails(result, CP_RESULT_ERROR_INVALID_HANDLE, {name, "NULL"}, where);
  };
  cp_adapter_info_t info{};
  uint64_t value = 0;
  const cp_launch_desc_t desc = shape(1, 1);
  refused(cpAdapterGetInfo(nullptr, &info), "adapter");
  refused(cpDeviceGetProperty(nullptr, CP_DEVICE_PROPERTY_TYPE, &value), "device");
  refused(cpContextRetain(nullptr), "context");
  refused(cpQueueRelease(nullptr), "queue");
  refused(cpEventWait(nullptr), "event");
  refused(cpImageRetain(nullptr), "image");
  refused(cpProgramBuild(nullptr, 0, nullptr), "program");
  refused(cpKernelRetain(nullptr), "kernel");
  refused(cpVariableRetain(nullptr), "variable");
  refused(cpEnqueueWaitEvent(queue(), nullptr), "event");
  refused(cpEnqueueLaunch(queue(), nullptr, &desc), "kernel");
}

TEST_CASE("A NULL argument is named", "[common][no-results]") {
  const auto refused = [](cp_result_t result, const char* name, Where where = Where::current()) {
    fails(result, CP_RESULT_ERROR_INVALID_ARGUMENT, {name, "NULL"}, where);
  };
  const Buffer buffer(16);
  Context made;
  Kernel kernel;
  refused(cpDeviceGetProperty(device(), CP_DEVICE_PROPERTY_TYPE, nullptr), "value");
  refused(cpContextCreate(1, nullptr, made.out()), "devices");
  refused(cpMemAlloc(context(), 16, nullptr, nullptr), "pointer");
  refused(cpQueueCreate(context(), nullptr, nullptr), "queue");
  refused(cpEnqueueCopy(queue(), nullptr, buffer.at(), 4), "destination");
  refused(cpEnqueueCopy(queue(), buffer.at(), nullptr, 4), "source");
  refused(cpEnqueueFill(queue(), buffer.at(), nullptr, 4, 16), "pattern");
  refused(cpEnqueueRecordEvent(queue(), 0, nullptr), "event");
  refused(cpProgramGetKernel(basic_program(), nullptr, kernel.out()), "name");
  refused(cpEnqueueLaunch(queue(), basic_kernel(), nullptr), "desc");
}

TEST_CASE("Unknown values, flags and extensions are refused", "[common][no-results]") {
  uint64_t value = 0;
  fails(cpDeviceGetProperty(device(), static_cast<cp_device_property_t>(9999), &value),
        CP_RESULT_ERROR_INVALID_ARGUMENT, {"9999", "cp_device_property_t"});
  Event event;
  fails(cpEnqueueRecordEvent(queue(), 1U << 30, event.out()), CP_RESULT_ERROR_UNSUPPORTED, {"0x40000000"});

  const cp_extension_t future{.type = static_cast<cp_extension_type_t>(9999)};
  const cp_queue_desc_t queue_desc{.next = &future};
  Queue made;
  fails(cpQueueCreate(context(), &queue_desc, made.out()), CP_RESULT_ERROR_UNSUPPORTED, {"9999"});

  const cp_launch_cluster_t misplaced{.type = CP_EXTENSION_LAUNCH_CLUSTER};
  const cp_memory_desc_t memory_desc{.next = &misplaced};
  void* pointer = nullptr;
  fails(cpMemAlloc(context(), 16, &memory_desc, &pointer), CP_RESULT_ERROR_UNSUPPORTED, {"LAUNCH_CLUSTER"});
}
