// Makes the mistake that its argument names. test_sanitizer.py finds each one's line by that name.
#include <cstdio>
#include <string>

__device__ int table[10];
__constant__ int weights[10];
__managed__ int managed_table[10];

__global__ void write(int* data) { data[threadIdx.x] = 1; }                       // past_end freed
__global__ void read_before(int* data) { data[9] = data[(int)threadIdx.x - 1]; }  // before_start
__global__ void add(int* data) { atomicAdd(&data[threadIdx.x], 1); }              // atomic
__global__ void copy(int4* data) { data[threadIdx.x] = data[0]; }                 // vector
__global__ void to_variable() { table[threadIdx.x] = 1; }                         // variable
__global__ void from_constant(int* data) { *data = weights[threadIdx.x]; }        // constant
__global__ void to_managed() { managed_table[threadIdx.x] = 1; }                  // managed

__device__ int element(const int* array, int index) { return array[index]; }  // shared

__global__ void from_shared(int* data) {
  __shared__ int first[10], second[10];
  if (threadIdx.x < 10) first[threadIdx.x] = second[threadIdx.x] = 1;
  __syncthreads();
  *data = element(first, threadIdx.x) + second[0];
}

__global__ void to_dynamic() {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = 1;  // dynamic
}

__global__ void from_local(int* data) {
  int own[4] = {1, 2, 3, 4}, sum = 0;
  __syncthreads();
  for (int i = 0; i <= 4; ++i) sum += own[i];  // local
  *data = sum;
}

__global__ void from_heap(int* data) {
  int* own = new int[10]();
  *data = own[threadIdx.x];  // heap
  delete[] own;
}

int main(int, char** arguments) {
  const std::string mistake = arguments[1];
  int *data, *other;
  cudaMalloc(&data, 10 * sizeof(int));
  if (mistake == "freed") cudaFree(data);
  cudaMalloc(&other, 10 * sizeof(int));  // A pool would give the same memory again.
  if (mistake == "none" || mistake == "freed") write<<<1, 10>>>(data);
  if (mistake == "past_end") write<<<1, 11>>>(data);
  if (mistake == "before_start") read_before<<<1, 1>>>(data);
  if (mistake == "atomic") add<<<1, 11>>>(data);
  if (mistake == "vector") copy<<<1, 3>>>((int4*)data);
  if (mistake == "variable") to_variable<<<1, 11>>>();
  if (mistake == "constant") from_constant<<<1, 11>>>(data);
  if (mistake == "managed") to_managed<<<1, 11>>>();
  if (mistake == "shared") from_shared<<<1, 11>>>(data);
  if (mistake == "dynamic") to_dynamic<<<1, 11, 10 * sizeof(int)>>>();
  if (mistake == "local") from_local<<<1, 2>>>(data);
  if (mistake == "heap") from_heap<<<1, 11>>>(data);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
