// What a <<<>>> launch costs the host. Build it with nvcc and with cpcc, and run both on one machine:
//   nvcc -O2 -arch=native launch_cost.cu -o with-nvcc && cpcc -O2 launch_cost.cu -o with-cpcc
// It prints a case, and the median and the least nanoseconds of a call, on each line.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

// Few enough that the driver's queue never fills, which would make the host wait for the GPU.
constexpr int batch = 200;
constexpr int rounds = 500;

__global__ void nothing() {}

__global__ void axpy(float* y, const float* x, float a, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

template <class Call>
void measure(const char* name, Call call) {
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; ++i) call();
    const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
    times.push_back(spent.count() / batch);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  }
  std::sort(times.begin(), times.end());
  std::printf("%-36s %8.0f %8.0f\n", name, times[times.size() / 2], times.front());
}

}  // namespace

int main() {
  float* data = nullptr;
  cudaStream_t stream;
  cudaEvent_t event;
  check(cudaMalloc(&data, 64 * sizeof(float)));
  check(cudaMemset(data, 0, 64 * sizeof(float)));
  check(cudaStreamCreate(&stream));
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  measure("no arguments, default stream", [&] { nothing<<<1, 32>>>(); });
  measure("four arguments, default stream", [&] { axpy<<<1, 32>>>(data, data + 32, 2, 32); });
  measure("no arguments, own stream", [&] { nothing<<<1, 32, 0, stream>>>(); });
  measure("four arguments, own stream", [&] { axpy<<<1, 32, 0, stream>>>(data, data + 32, 2, 32); });
  measure("cudaEventRecord", [&] { cudaEventRecord(event, stream); });
  measure("launch and cudaDeviceSynchronize", [&] {
    nothing<<<1, 32>>>();
    cudaDeviceSynchronize();
  });
}
