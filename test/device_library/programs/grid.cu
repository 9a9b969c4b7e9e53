// The grid's barrier, used by launches of different sizes, one after another and on two streams at once.
#include <cooperative_groups.h>

#include "check.h"

namespace cg = cooperative_groups;

constexpr int threads = 64, rounds = 25;

// In each round, every thread takes the value of its twin in the next block, and adds 1.
__global__ void pass_round(int* values) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int value = values[(grid.thread_rank() + threads) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = value + 1;
    cg::sync(grid);
  }
}

int main() {
  constexpr int launches = 5;
  int processors = 0;
  must(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  const int blocks[2] = {processors, (processors + 1) / 2};
  const dim3 grids[2] = {dim3(blocks[0]), dim3(1, blocks[1])};
  std::vector<int> start(processors * threads);
  for (size_t i = 0; i < start.size(); ++i) start[i] = 1000 * i;
  const Array<int> values[2] = {Array<int>(start), Array<int>(start)};

  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) must(cudaStreamCreate(&stream));
  for (int launch = 0; launch < 2 * launches; ++launch) {
    int* data = values[launch % 2].data();
    void* arguments[] = {&data};
    must(cudaLaunchCooperativeKernel((void*)pass_round, grids[launch % 2], threads, arguments, 0,
                                     streams[launch % 2]));
  }

  for (int which = 0; which < 2; ++which) {
    const std::vector<int> got = values[which].read();
    const int size = blocks[which] * threads, steps = launches * rounds;
    for (int i = 0; i < size; ++i) {
      CHECK(got[i] == start[(i + steps * threads) % size] + steps, "element %d of grid %d is %d", i, which,
            got[i]);
    }
  }
  return verdict();
}
