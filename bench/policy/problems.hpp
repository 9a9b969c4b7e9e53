// The kernels and data that more than one benchmark runs.
#pragma once

#include "harness.hpp"

namespace cp::bench {

// 1 GiB that is read once, beside up to 64 MiB that is read over and over.
struct Streams {
  static constexpr std::array<const char*, 3> kKernels{"dot", "reuse", "gather"};
  static Image image();
  explicit Streams(Harness& harness);
  Launch launch(std::string_view kernel, uint64_t hot_bytes, const void* extension = nullptr) const;

  Words stream, hot, output;
};

// Triton's grouped matmul with cp.async.
struct GroupedMatmul {
  static std::string_view ptx();
  static Image image();
  explicit GroupedMatmul(Harness& harness);
  Launch launch() const;

  Words x, w, output;
};

}  // namespace cp::bench
