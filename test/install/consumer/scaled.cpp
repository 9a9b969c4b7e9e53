// Runs a kernel of the CUDA library, and one that is embedded.
#include <cstdio>

#include "fill_kernels.hpp"

int scaled_start();

int main() {
  const cp::Context context(cp::Device::best());
  const cp::Program program(context, fill_kernels());
  program.build();
  const cp::Buffer<int> values(context, 4);
  const cp::Queue queue(context);
  queue.launch(program.kernel("fill"), {1, 4}, values);
  std::printf("CUDA: %d, embedded: %d\n", scaled_start(), queue.read(values)[3]);
}
