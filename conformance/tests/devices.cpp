// Devices and contexts.
#include <set>

#include "harness/builds.hpp"

using namespace conformance;

TEST_CASE("A device describes itself", "[device][no-results]") {
  std::set<uint64_t> indices;
  for (cp_device_handle_t one : devices()) {
    INFO(label(one));
    CHECK(indices.insert(property(CP_DEVICE_PROPERTY_INDEX, one)).second);
    CHECK_FALSE(enum_name("cp_device_type_t", property(CP_DEVICE_PROPERTY_TYPE, one)).empty());
    CHECK(property(CP_DEVICE_PROPERTY_OFFLINE, one) == 0);
    CHECK(has(CP_FEATURE_EXECUTION, one));
    CHECK_FALSE(builds(CP_FORMAT_AUTO, one));
    for (const auto which :
         {CP_DEVICE_PROPERTY_FORMATS, CP_DEVICE_PROPERTY_MEMORY_BYTES, CP_DEVICE_PROPERTY_COMPUTE_UNITS,
          CP_DEVICE_PROPERTY_WARP_SIZE, CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS, CP_DEVICE_PROPERTY_MAX_BLOCK_X,
          CP_DEVICE_PROPERTY_MAX_BLOCK_Y, CP_DEVICE_PROPERTY_MAX_BLOCK_Z, CP_DEVICE_PROPERTY_MAX_GRID_X,
          CP_DEVICE_PROPERTY_MAX_GRID_Y, CP_DEVICE_PROPERTY_MAX_GRID_Z}) {
      INFO(enum_name("cp_device_property_t", which));
      CHECK(property(which, one) > 0);
    }
    for (const auto which : {CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES, CP_DEVICE_PROPERTY_SHARED_CACHE_BYTES,
                             CP_DEVICE_PROPERTY_MAX_SHARED_BYTES}) {
      INFO(enum_name("cp_device_property_t", which));
      CHECK(property(which, one) <= property(CP_DEVICE_PROPERTY_MEMORY_BYTES, one));
    }
    CHECK((property(CP_DEVICE_PROPERTY_MAX_L2_WINDOW_BYTES, one) > 0) == has(CP_FEATURE_L2_WINDOW, one));
    CHECK_FALSE(text(CP_DEVICE_STRING_NAME, one).empty());
    CHECK_FALSE(text(CP_DEVICE_STRING_TARGET, one).empty());
    CHECK_NOTHROW(text(CP_DEVICE_STRING_DRIVER, one));
  }
}

TEST_CASE("A compute unit holds at least one block", "[device][no-results]") {
  uint64_t threads = 0;
  // An adapter may be older than these properties.
  if (cpDeviceGetProperty(device(), CP_DEVICE_PROPERTY_UNIT_THREADS, &threads) == CP_RESULT_ERROR_UNSUPPORTED)
    return fails(cpDeviceGetProperty(device(), CP_DEVICE_PROPERTY_UNIT_BLOCKS, &threads),
                 CP_RESULT_ERROR_UNSUPPORTED, {});
  CHECK(threads >= property(CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS));
  CHECK(property(CP_DEVICE_PROPERTY_UNIT_BLOCKS) <= threads);
  CHECK(property(CP_DEVICE_PROPERTY_UNIT_SHARED_BYTES) >= property(CP_DEVICE_PROPERTY_MAX_SHARED_BYTES));
  CHECK((property(CP_DEVICE_PROPERTY_MAX_KEPT_BYTES) > 0) == has(CP_FEATURE_L2_WINDOW));
  CHECK((property(CP_DEVICE_PROPERTY_MAX_QUEUE_PRIORITY) > 0) == has(CP_FEATURE_QUEUE_PRIORITIES));
  CHECK(property(CP_DEVICE_PROPERTY_CLOCK_KHZ) < 10'000'000);
  if (property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_CPU)
    CHECK(property(CP_DEVICE_PROPERTY_INTEGRATED) == 1);
  CHECK(text(CP_DEVICE_STRING_UUID).find_first_not_of("0123456789abcdef") == std::string::npos);
}

TEST_CASE("A limit is raised, or the request is refused", "[context][no-results]") {
  const cp_limit_t limit = GENERATE(CP_LIMIT_STACK_BYTES, CP_LIMIT_PRINTF_BYTES);
  uint64_t before = 0;
  const cp_result_t asked = cpContextGetLimit(context(), device(), limit, &before);
  if (asked == CP_RESULT_ERROR_UNSUPPORTED)
    return fails(cpContextSetLimit(context(), device(), limit, 1), CP_RESULT_ERROR_UNSUPPORTED, {});
  ok(asked);
  CHECK(before > 0);
  if (limit != CP_LIMIT_STACK_BYTES) return;  // It cannot change once a kernel has used it.
  const uint64_t wanted = before == UINT64_MAX ? 4096 : before + 1024;
  const cp_result_t result = cpContextSetLimit(context(), device(), limit, wanted);
  if (result != CP_RESULT_SUCCESS) fails(result, CP_RESULT_ERROR_UNSUPPORTED, {"CP_LIMIT_STACK_BYTES"});
  uint64_t after = 0;
  ok(cpContextGetLimit(context(), device(), limit, &after));
  CHECK((result == CP_RESULT_SUCCESS ? after >= wanted : after == before));
  ok(cpContextSetLimit(context(), device(), limit, before));
}

TEST_CASE("A context lists its devices in the order given", "[context][no-results]") {
  const Devices reversed(devices().rbegin(), devices().rend());
  const Context made = make_context(reversed);
  uint32_t count = 0;
  const cp_device_handle_t* list = nullptr;
  ok(cpContextListDevices(made, &count, &list));
  CHECK(Devices(list, list + count) == reversed);
}

TEST_CASE("A context needs distinct devices", "[context][no-results]") {
  Context made;
  const Devices twice{device(), device()};
  fails(cpContextCreate(0, nullptr, made.out()), CP_RESULT_ERROR_INVALID_ARGUMENT, {"at least one"});
  fails(cpContextCreate(2, twice.data(), made.out()), CP_RESULT_ERROR_INVALID_ARGUMENT, {"twice"});
  const Devices with_null{device(), nullptr};
  fails(cpContextCreate(2, with_null.data(), made.out()), CP_RESULT_ERROR_INVALID_HANDLE, {"devices[1]"});
}

TEST_CASE("Handles are counted, and keep their owners alive", "[context][no-results]") {
  Context own = make_context({device()});
  Queue own_queue = make_queue(own);
  Image image = basic_image();
  Program program = make_program({image}, own);
  ok(cpProgramBuild(program, 0, nullptr));
  const Kernel kernel = get_kernel(program, "add");
  const Event event = record(own_queue);

  ok(cpContextRetain(own));
  ok(cpContextRelease(own));
  ok(cpQueueRetain(own_queue));
  ok(cpQueueRelease(own_queue));
  ok(cpEventRetain(event));
  ok(cpEventRelease(event));
  ok(cpImageRetain(image));
  ok(cpImageRelease(image));
  ok(cpProgramRetain(program));
  ok(cpProgramRelease(program));
  ok(cpKernelRetain(kernel));
  ok(cpKernelRelease(kernel));

  own.reset();
  image.reset();
  program.reset();
  void* const nothing = nullptr;
  ok(launch(own_queue, kernel, shape(1, 1), nothing, nothing, 0U, uint64_t{0}));
  ok(cpQueueWait(own_queue));
  own_queue.reset();
  ok(cpEventWait(event));
}

TEST_CASE("A handle of another context is refused", "[context][no-results]") {
  const Context other = make_context(devices());
  const Queue other_queue = make_queue(other);
  fails(cpEnqueueWaitEvent(other_queue, record(queue())), CP_RESULT_ERROR_INVALID_HANDLE, {"context"});
  const Buffer out(4);
  fails(launch(other_queue, basic_kernel("number"), shape(1, 1), out.at()), CP_RESULT_ERROR_INVALID_HANDLE,
        {"context"});
}

TEST_CASE("A device outside the context is refused", "[context][no-results]") {
  NEEDS(several(2));
  const Context only_first = make_context({device(0)});
  const cp_queue_desc_t queue_desc{.device = device(1)};
  Queue made;
  fails(cpQueueCreate(only_first, &queue_desc, made.out()), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {label(device(1))});
  const cp_memory_desc_t memory_desc{.device = device(1)};
  void* pointer = nullptr;
  fails(cpMemAlloc(only_first, 16, &memory_desc, &pointer), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {label(device(1))});
}
