// y = A x for a matrix in compressed sparse rows, eight threads to a row.
extern "C" __global__ void spmv(const unsigned* __restrict__ row_starts, const unsigned* __restrict__ columns,
                                const float* __restrict__ values, const float* __restrict__ x, float* y) {
  const unsigned row = (blockIdx.x * blockDim.x + threadIdx.x) / 8;
  const unsigned end = row_starts[row + 1];
  float sum = 0;
  for (unsigned i = row_starts[row] + threadIdx.x % 8; i < end; i += 8) sum += values[i] * x[columns[i]];
  for (int distance = 4; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 8 == 0) y[row] = sum;
}
