// An ordinary CUDA program: it multiplies a matrix by a vector, and checks the result on the CPU.
// It builds with nvcc, and with cpcc. docs/tutorial.md starts from it.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

// Each warp of 32 threads computes one row.
__global__ void matvec(const float* matrix, const float* x, float* y, int rows, int columns) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0;
  for (int column = lane; column < columns; column += 32) sum += matrix[row * columns + column] * x[column];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(0xffffffff, sum, distance);
  if (lane == 0) y[row] = sum;
}

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

static float* to_device(const std::vector<float>& values) {
  float* copy = nullptr;
  check(cudaMalloc(&copy, values.size() * sizeof(float)));
  check(cudaMemcpy(copy, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return copy;
}

int main() {
  const int rows = 1000, columns = 2048;
  // Small whole numbers add up exactly, in any order.
  std::vector<float> matrix(rows * columns), x(columns), y(rows);
  for (int i = 0; i < rows * columns; ++i) matrix[i] = i % 13;
  for (int i = 0; i < columns; ++i) x[i] = i % 7;

  float* device_matrix = to_device(matrix);
  float* device_x = to_device(x);
  float* device_y = to_device(y);
  const int threads = 128, blocks = (rows * 32 + threads - 1) / threads;
  matvec<<<blocks, threads>>>(device_matrix, device_x, device_y, rows, columns);
  check(cudaGetLastError());
  check(cudaMemcpy(y.data(), device_y, rows * sizeof(float), cudaMemcpyDeviceToHost));
  for (float* memory : {device_matrix, device_x, device_y}) check(cudaFree(memory));

  int right = 0;
  for (int row = 0; row < rows; ++row) {
    float sum = 0;
    for (int column = 0; column < columns; ++column) sum += matrix[row * columns + column] * x[column];
    right += y[row] == sum;
  }
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("Device: %s\n%d of %d rows are right\n", device.name, right, rows);
  return right == rows ? 0 : 1;
}
