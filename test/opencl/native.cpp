// Objects and binaries that the application made with OpenCL itself.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "rig.hpp"
#include "support/library.hpp"

namespace {

#define CL(name) CP_FUNCTION(cp::Library("libOpenCL.so.1"), name)

struct Native : Rig {
  Native() {
    uint64_t address = 0;
    cp::check(cpDeviceGetNative(device.get(), &address));
    id = reinterpret_cast<cl_device_id>(address);
    own.reset(CL(clCreateContext)(nullptr, 1, &id, nullptr, nullptr, nullptr), CL(clReleaseContext));
  }

  std::shared_ptr<_cl_command_queue> make_queue(cl_command_queue_properties properties) const {
    return {CL(clCreateCommandQueue)(own.get(), id, properties, nullptr), CL(clReleaseCommandQueue)};
  }

  cl_device_id id;
  std::shared_ptr<_cl_context> own;
};

}  // namespace

TEST_CASE_METHOD(Native, "A binary straight from the driver runs", "[any-driver]") {
  const char* text = "kernel void k(global uint* out, ushort value) { *out = value; }";
  const std::shared_ptr<_cl_program> program(
      CL(clCreateProgramWithSource)(own.get(), 1, &text, nullptr, nullptr), CL(clReleaseProgram));
  REQUIRE(CL(clBuildProgram)(program.get(), 0, nullptr, "-cl-kernel-arg-info", nullptr, nullptr) ==
          CL_SUCCESS);
  size_t size = 0;
  REQUIRE(CL(clGetProgramInfo)(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) ==
          CL_SUCCESS);
  std::string binary(size, '\0');
  char* place = binary.data();
  REQUIRE(CL(clGetProgramInfo)(program.get(), CL_PROGRAM_BINARIES, sizeof place, static_cast<void*>(&place),
                               nullptr) == CL_SUCCESS);
  const cp::Program loaded = build({cp::Image::from_code(binary, "raw", CP_FORMAT_BINARY)});
  CHECK(run(loaded.kernel("k"), 1, {}, uint16_t{77}) == Words{77});
}

TEST_CASE_METHOD(Native, "The application's context and queue are used if they fit", "[any-driver]") {
  cp_context_handle_t imported = nullptr;
  cp::check(cpContextImportNative(device.get(), own.get(), &imported));
  const std::shared_ptr<cp_context_s> owner(imported, cpContextRelease);
  const auto plain = make_queue(0);
  cp_queue_handle_t borrowed = nullptr;
  CHECK_FAILS(cp::check(cpQueueImportNative(context.get(), device.get(), plain.get(), &borrowed)),
              CP_RESULT_ERROR_INVALID_ARGUMENT, "cl_context");
  CHECK_FAILS(
      cp::check(cpQueueImportNative(imported, device.get(),
                                    make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).get(), &borrowed)),
      CP_RESULT_ERROR_UNSUPPORTED, "out of order");

  cp::check(cpQueueImportNative(imported, device.get(), plain.get(), &borrowed));
  const std::shared_ptr<cp_queue_s> holder(borrowed, cpQueueRelease);
  cp_event_handle_t event = nullptr;
  CHECK_FAILS(cp::check(cpEnqueueRecordEvent(borrowed, CP_EVENT_TIMED, &event)), CP_RESULT_ERROR_UNSUPPORTED,
              "PROFILING");
  std::string bytes(6, '.');
  cp::check(cpEnqueueFill(borrowed, bytes.data(), "abc", 3, bytes.size()));
  REQUIRE(CL(clFinish)(plain.get()) == CL_SUCCESS);
  CHECK(bytes == "abcabc");
}

TEST_CASE_METHOD(Native, "A graph runs on a queue unlike the one that its command buffer was made for") {
  const cp::Buffer<uint32_t> words(context, 2);
  cp::check(cpQueueBeginRecording(queue.get()));
  queue.fill(words, 7);
  const std::shared_ptr<cp_graph_s> graph(
      cp::detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get()), cpGraphRelease);
  own.reset(
      static_cast<cl_context>(cp::detail::fetch<void*>(cpContextGetNative, context.get(), device.get())),
      [](cl_context) {});
  const auto plain = make_queue(0);
  const std::shared_ptr<cp_queue_s> imported(
      cp::detail::fetch<cp_queue_handle_t>(cpQueueImportNative, context.get(), device.get(), plain.get()),
      cpQueueRelease);
  cp::check(cpEnqueueGraph(imported.get(), graph.get()));
  cp::check(cpQueueWait(imported.get()));
  CHECK(queue.read(words) == Words{7, 7});
}

// A user event that is given an error makes the driver end the commands that wait for it.
TEST_CASE_METHOD(Native, "A command that failed fails every later wait", "[any-driver]") {
  auto* const shared =
      static_cast<cl_context>(cp::detail::fetch<void*>(cpContextGetNative, context.get(), device.get()));
  const std::shared_ptr<_cl_event> doomed(CL(clCreateUserEvent)(shared, nullptr), CL(clReleaseEvent));
  const cp::Buffer<uint32_t> words(context, 4);
  const cp::Kernel kernel = build({opencl_c("kernel void k(global uint* out) { *out = 1; }")}).kernel("k");
  const cp::Event before = queue.record();
  cp_event_handle_t imported = nullptr;
  cp::check(cpEventImportNative(context.get(), device.get(), doomed.get(), 0, &imported));
  const std::shared_ptr<cp_event_s> holder(imported, cpEventRelease);
  SECTION("a wait") { cp::check(cpEnqueueWaitEvent(queue.get(), imported)); }
  SECTION("a command behind the application's own wait") {
    cl_event awaited = doomed.get();
    auto* const native =
        static_cast<cl_command_queue>(cp::detail::fetch<void*>(cpQueueGetNative, queue.get()));
    REQUIRE(CL(clEnqueueBarrierWithWaitList)(native, 1, &awaited, nullptr) == CL_SUCCESS);
    const int command = GENERATE(0, 1, 2);
    if (command == 0) queue.launch(kernel, {}, words);
    if (command == 1) queue.fill(words, 7);
    if (command == 2) queue.copy(words.data(), words.data() + 2, 8);
  }
  REQUIRE(CL(clSetUserEventStatus)(doomed.get(), CL_OUT_OF_RESOURCES) == CL_SUCCESS);

  const cp::Queue other(context);
  const auto fault = CP_RESULT_ERROR_DEVICE_FAULT;
  bool done = false;
  for (int turn = 0; turn < 2; ++turn) {
    CHECK_FAILS(queue.wait(), fault, "a command failed");
    CHECK(cpQueueIsDone(queue.get(), &done) == fault);
    CHECK_FAILS(queue.record().wait(), fault, "a command failed");
    CHECK_FAILS(other.wait_for(queue.record()), fault, "a command failed");
    CHECK(cpEnqueueWaitEvent(other.get(), imported) == fault);
  }
  CHECK_NOTHROW(before.wait());
  CHECK_NOTHROW(other.wait());
}
