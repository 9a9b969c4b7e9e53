// libcp beside existing CUDA code. Its kernel runs between two of nvcc's, in their stream and on their
// memory.
//
//   nvcc native_cuda.cu $(pkg-config --cflags --libs cp) -o native_cuda
#include <cuda_runtime.h>

#include <cp/cp.hpp>
#include <iostream>

namespace {

constexpr unsigned kBlocks = 4096;
constexpr unsigned kThreads = 256;

constexpr const char* kSource = R"(
extern "C" __global__ void triple(unsigned* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 3; }
)";

__global__ void add_index(unsigned* values) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] += i;
}

void check_cuda(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

cp::Device device_with_ordinal(int ordinal) {
  for (const cp::Device device : cp::Device::all()) {
    if (std::string_view(device.adapter()) != "cuda") continue;
    uint64_t native = 0;
    cp::check(cpDeviceGetNative(device.get(), &native));
    if (native == static_cast<uint64_t>(ordinal)) return device;
  }
  throw std::runtime_error("CP_ADAPTER does not select CUDA's current device");
}

void run() {
  std::vector<unsigned> result(kBlocks * kThreads);
  const size_t bytes = result.size() * sizeof(unsigned);
  int ordinal = 0;
  unsigned* values = nullptr;
  cudaStream_t stream = nullptr;
  check_cuda(cudaGetDevice(&ordinal));
  check_cuda(cudaMalloc(&values, bytes));
  check_cuda(cudaStreamCreate(&stream));
  {
    // The context is the primary one, which the CUDA runtime uses too.
    const cp::Device device = device_with_ordinal(ordinal);
    const cp::Context context(device);
    cp_queue_handle_t imported = nullptr;
    cp::check(cpQueueImportNative(context.get(), device.get(), stream, &imported));
    const cp::Queue queue(imported);
    const cp::Program program(context, cp::Image::from_code(kSource, "triple.cu"));
    program.build({{device}, {}, {"triple:values=stream"}});

    check_cuda(cudaMemsetAsync(values, 0, bytes, stream));
    add_index<<<kBlocks, kThreads, 0, stream>>>(values);
    queue.launch(program.kernel("triple"), {kBlocks, kThreads}, values);
    add_index<<<kBlocks, kThreads, 0, stream>>>(values);

    // The other way round: CUDA waits for an event of libcp's.
    const cp::Event done = queue.record();
    void* event = nullptr;
    cp::check(cpEventGetNative(done.get(), &event));
    check_cuda(cudaEventSynchronize(static_cast<cudaEvent_t>(event)));
  }
  check_cuda(cudaMemcpy(result.data(), values, bytes, cudaMemcpyDeviceToHost));
  check_cuda(cudaStreamDestroy(stream));
  check_cuda(cudaFree(values));
  for (unsigned i = 0; i < result.size(); ++i)
    if (result[i] != 4 * i) throw std::runtime_error("the result is wrong");
  std::cout << "All " << result.size() << " results are right.\n";
}

}  // namespace

int main() {
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "native_cuda: " << error.what() << '\n';
    return 1;
  }
}
