__device__ int scale(int value);

__managed__ int result;

__global__ void compute() { result = scale(START); }

int scaled_start() {
  compute<<<1, 1>>>();
  return cudaDeviceSynchronize() == cudaSuccess ? result : -1;
}
