// wmma with each type, shape and layout. The elements are small integers, so every sum is exact.
#include <cuda_bf16.h>
#include <mma.h>

#include "check.h"

using namespace nvcuda;

constexpr int stride = 48;  // Larger than any side, to show that it is used.

// d = 2 * (a * b + c), where `c` is in columns and `d` in rows.
template <int M, int N, int K, class Operand, class LayoutA, class LayoutB, class Stored, class Sum>
__global__ void multiply(const Stored* a, const Stored* b, const Sum* c, Sum* d) {
  wmma::fragment<wmma::matrix_a, M, N, K, Operand, LayoutA> left;
  wmma::fragment<wmma::matrix_b, M, N, K, Operand, LayoutB> right;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> addend, sum;
  wmma::load_matrix_sync(left, a, stride);
  wmma::load_matrix_sync(right, b, stride);
  wmma::load_matrix_sync(addend, c, stride, wmma::mem_col_major);
  wmma::fill_fragment(sum, Sum(0));
  wmma::mma_sync(sum, left, right, sum);
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = Sum(2) * (sum.x[i] + addend.x[i]);
  wmma::store_matrix_sync(d, sum, stride, wmma::mem_row_major);
}

template <class T>
std::vector<T> matrix(unsigned seed) {
  std::vector<T> elements(stride * stride);
  for (T& element : elements) element = T(int(scramble(++seed) % 7) - (float(T(-1)) < 0 ? 3 : 0));
  return elements;
}

static int place(wmma::row_major*, int row, int column) { return row * stride + column; }
static int place(wmma::col_major*, int row, int column) { return column * stride + row; }

template <int M, int N, int K, class Operand, class Sum, class LayoutA, class LayoutB, class Stored = Operand>
void test() {
  const std::vector<Stored> a = matrix<Stored>(0), b = matrix<Stored>(10000);
  const std::vector<Sum> c = matrix<Sum>(20000);
  const Array<Stored> on_a(a), on_b(b);
  const Array<Sum> on_c(c), on_d(c.size());
  multiply<M, N, K, Operand, LayoutA, LayoutB><<<1, 32>>>(on_a.data(), on_b.data(), on_c.data(), on_d.data());
  const std::vector<Sum> d = on_d.read();
  for (int row = 0; row < stride; ++row) {
    for (int column = 0; column < stride; ++column) {
      int sum = int(c[column * stride + row]);
      for (int k = 0; k < K; ++k)
        sum += int(a[place((LayoutA*)0, row, k)]) * int(b[place((LayoutB*)0, k, column)]);
      const int got = int(d[row * stride + column]), wanted = row < M && column < N ? 2 * sum : 0;
      CHECK(got == wanted, "%d, not %d, at %d, %d in %s", got, wanted, row, column, __PRETTY_FUNCTION__);
    }
  }
}

// Programs rely on where NVIDIA's GPUs keep the sums of a 16 by 16 matrix, though CUDA does not say.
__global__ void places_of_sums(int* failed) {
  __shared__ __align__(32) float numbers[256];
  for (int i = threadIdx.x; i < 256; i += 32) numbers[i] = i;
  __syncwarp();
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::load_matrix_sync(sums, numbers, 16, wmma::mem_row_major);
  const int first = threadIdx.x / 4 * 16 + threadIdx.x % 4 * 2;
  for (int i = 0; i < 8; ++i) EXPECT(sums.x[i] == first + i % 2 + i / 2 % 2 * 128 + i / 4 * 8);
  EXPECT(wmma::__float_to_tf32(1 + 0x1p-11f) == 1 + 0x1p-10f);
}

int main() {
  using Rows = wmma::row_major;
  using Columns = wmma::col_major;
  test<16, 16, 16, __half, float, Rows, Columns>();
  test<32, 8, 16, __half, __half, Columns, Rows>();
  test<8, 32, 16, __nv_bfloat16, float, Rows, Rows>();
  test<16, 16, 16, signed char, int, Columns, Columns>();
  test<32, 8, 16, unsigned char, int, Rows, Columns>();
  test<16, 16, 8, wmma::precision::tf32, float, Rows, Rows, float>();
  test<8, 8, 4, double, double, Rows, Columns>();
  expect(places_of_sums, 1, 32);
  return verdict();
}
