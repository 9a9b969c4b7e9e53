// A program that is rebuilt again and again holds no more than one that was built once.
#include <malloc.h>

#include <cp/cp.hpp>

#include "catch.hpp"
#include "support/files.hpp"

TEST_CASE("Rebuilds keep neither code nor memory") {
  const cp::Device device = cp::Device::best();
  const cp::Context context(device);
  const cp::Queue queue(context);
  const cp::Buffer<int> out(context, 1);
  const cp::Program program(context,
                            cp::Image::from_code("__global__ void k(int* out) { *out = V; }", "k.cu"));
  int wrong = 0;
  const auto rebuild = [&](int times) {
    for (int i = 0; i < times; ++i) {
      program.build({.options = {"-DV=" + std::to_string(i % 2)}});
      queue.launch(program.kernel("k"), {}, out);
      wrong += program.kernels(device).size() != 1 || program.output(device, CP_OUTPUT_BINARY).empty();
      if (i % 7 == 0) wrong += queue.read(out)[0] != i % 2;
    }
    queue.wait();
    return std::pair{mallinfo2().uordblks, std::ranges::count(cp::read_file("/proc/self/maps"), '\n')};
  };
  const auto [heap_before, mappings_before] = rebuild(20);
  const auto [heap, mappings] = rebuild(300);
  CHECK(wrong == 0);
  CHECK(heap < heap_before + (64 << 10));
  CHECK(mappings < mappings_before + 30);
}
