// Device functions, structs, tables and variables, as nvcc compiles them.
struct View {
  int size;
  const float* data;
};

__device__ float lut[256];

__device__ __noinline__ float get(View view, int i) {
  __shared__ float last;
  last += view.data[i % view.size];
  return last;
}

__device__ __noinline__ float sum(const float* data, int n) {
  return n == 0 ? 0 : data[n] * sum(data, n - 1);
}

extern "C" __global__ void k(const float* a, View b, float** table, long long offset) {
  const int i = threadIdx.x;
  table[blockIdx.x][i + offset] = get({8, a}, i) + get(b, i) + sum(lut, i) + sum(a, i);
}
