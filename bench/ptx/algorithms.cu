// Instantiates CUB and Thrust algorithms, so that nvcc emits their kernels. Nothing here runs.
// With -DSAMPLE, only the few that compile quickly.
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/transform.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#ifndef SAMPLE
#include <thrust/binary_search.h>
#include <thrust/merge.h>
#include <thrust/reduce.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
#include <cub/cub.cuh>
#endif

struct Less {
  __device__ bool operator()(double a, double b) const { return a < b; }
};

void instantiate(void* scratch, size_t bytes, float* x, float* y, int* i, int* j, double* d, int n) {
  cub::DeviceReduce::Sum(scratch, bytes, x, y, n);
  cub::DeviceScan::ExclusiveSum(scratch, bytes, i, j, n);
  cub::DeviceSelect::Flagged(scratch, bytes, x, i, y, j, n);
  thrust::transform(thrust::device, x, x + n, y, y, cuda::std::plus<float>());
  thrust::gather(thrust::device, i, i + n, x, y);
#ifndef SAMPLE
  cub::DeviceRadixSort::SortPairs(scratch, bytes, i, j, x, y, n);
  cub::DeviceMergeSort::SortKeys(scratch, bytes, d, n, Less());
  cub::DeviceHistogram::HistogramEven(scratch, bytes, x, i, 257, 0.0F, 1.0F, n);
  cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, y, n, i, i + 1);
  cub::DeviceRunLengthEncode::Encode(scratch, bytes, i, j, j + n, j + 2 * n, n);
  cub::DevicePartition::Flagged(scratch, bytes, x, i, y, j, n);
  thrust::reduce_by_key(thrust::device, i, i + n, x, j, y);
  thrust::merge(thrust::device, i, i + n, j, j + n, j + n);
  thrust::set_union(thrust::device, i, i + n, j, j + n, j + n);
  thrust::lower_bound(thrust::device, x, x + n, y, y + n, i);
  thrust::unique(thrust::device, i, i + n);
#endif
}
