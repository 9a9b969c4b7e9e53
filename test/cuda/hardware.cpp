// What only a real GPU can show. CTest does not run this: start test-cuda-hardware on a machine that has one.
#include <cuda.h>

#include "catch.hpp"
#include "failure.hpp"
#include "nvcc.hpp"
#include "support/library.hpp"

TEST_CASE("nvcc's binaries run") {
  const cp::Device device = cp::Device::best();
  const std::string form = GENERATE("-ptx", "-cubin", "-fatbin");
  const std::string linking = GENERATE("-rdc=false", "-rdc=true");
  CAPTURE(form, linking);
  const Words options = {form, linking, std::string("-arch=") + device.target()};
  const cp::Context context(device);
  const cp::Queue queue(context);
  const cp::Program own(
      context, cp::Image::from_code(
                   nvcc("__device__ int g = 5; __global__ void k(int n) { g += n; }", options), "own"));
  own.build();
  queue.launch(own.kernel("k"), {}, 2);
  CHECK(queue.read<int>(own.variable("g")) == 7);
  if (linking == "-rdc=false") return;

  int m[2] = {1, 2};
  const auto image = cp::Image::from_code(
      nvcc("extern __device__ int m[2]; __global__ void k() { m[1] += m[0]; }", options), "external");
  image.register_variable("m", m, CP_VARIABLE_KIND_HOST);
  const cp::Program external(context, image);
  external.build();
  queue.launch(external.kernel("k"), {});
  queue.wait();
  CHECK(m[1] == 3);
  CHECK(external.variable("m").info(device).mechanism ==
        (form == "-cubin" ? CP_MECHANISM_RELOCATION : CP_MECHANISM_POINTER_SLOT));
}

TEST_CASE("a first launch, and a fill, join someone else's capture of an imported stream") {
  const cp::Library driver("libcuda.so.1");
  const cp::Device device = cp::Device::best();
  const cp::Context context(device);
  const cp::Program program(context,
                            cp::Image::from_code("__global__ void k(int* p, int n) { p[0] += n; }", "k.cu"));
  program.build();
  const cp::Buffer<int> buffer(context, 2);
  const cp::Queue owner(context);
  owner.write(buffer, {0, 0});
  CUstream stream = nullptr;
  cp::check(cpQueueGetNative(owner.get(), reinterpret_cast<void**>(&stream)));
  CUcontext native = nullptr;
  cp::check(cpContextGetNative(context.get(), device.get(), reinterpret_cast<void**>(&native)));
  REQUIRE(CP_FUNCTION(driver, cuCtxPushCurrent_v2)(native) == CUDA_SUCCESS);

  REQUIRE(CP_FUNCTION(driver, cuStreamBeginCapture_v2)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL) ==
          CUDA_SUCCESS);
  {
    cp_queue_handle_t handle = nullptr;
    cp::check(cpQueueImportNative(context.get(), device.get(), stream, &handle));
    const cp::Queue imported(handle);
    imported.launch(program.kernel("k"), {}, buffer, 5);
    cp::check(cpEnqueueFill(handle, buffer.data() + 1, "\x09\0\0", 4, 4));
  }
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  REQUIRE(CP_FUNCTION(driver, cuStreamEndCapture)(stream, &graph) == CUDA_SUCCESS);
  CHECK(owner.read(buffer) == std::vector{0, 0});
  REQUIRE(CP_FUNCTION(driver, cuGraphInstantiateWithFlags)(&executable, graph, 0) == CUDA_SUCCESS);
  for (int i = 0; i < 2; ++i) REQUIRE(CP_FUNCTION(driver, cuGraphLaunch)(executable, stream) == CUDA_SUCCESS);
  CHECK(owner.read(buffer) == std::vector{10, 9});
  CP_FUNCTION(driver, cuGraphExecDestroy)(executable);
  CP_FUNCTION(driver, cuGraphDestroy)(graph);
  CP_FUNCTION(driver, cuCtxPopCurrent_v2)(&native);
}
