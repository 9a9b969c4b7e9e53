#include "problems.hpp"

#include "embedded/streams_source.hpp"
#include "embedded/triton_ptx.hpp"

namespace cp::bench {
namespace {

constexpr size_t kStreamWords = 256 * kMiB;
// As the head of the PTX states them.
constexpr uint32_t kExperts = 23, kM = 128, kN = 4096, kK = 7168, kSharedBytes = 196608;

}  // namespace

Image Streams::image() { return Image::from_code(embedded::streams_source, "streams.cu"); }

Streams::Streams(Harness& harness)
    : stream(harness.random(kStreamWords)),
      hot(harness.random(16 * kMiB)),
      output(harness.context, kStreamWords) {}

Launch Streams::launch(std::string_view kernel, uint64_t hot_bytes, const void* extension) const {
  const size_t count = kStreamWords / 4;
  const LaunchShape shape{
      .grid = uint32_t(count / (kernel == "dot" ? 1024 : 256)), .block = 256, .extension = extension};
  return [=, this](const Queue& queue, const Kernel& code) {
    queue.launch(code, shape, stream, hot, output, count, uint32_t(hot_bytes / 16));
  };
}

std::string_view GroupedMatmul::ptx() { return embedded::triton_ptx; }

Image GroupedMatmul::image() { return Image::from_code(ptx(), "grouped_matmul_cp_async.ptx"); }

GroupedMatmul::GroupedMatmul(Harness& harness)
    : x(harness.random(size_t{kExperts} * kM * kK / 4)),
      w(harness.random(size_t{kExperts} * kN * kK / 4)),
      output(harness.context, size_t{kExperts} * kM * kN) {}

Launch GroupedMatmul::launch() const {
  return [this](const Queue& queue, const Kernel& code) {
    queue.launch(code, {{kExperts, kN / 64}, 128, kSharedBytes}, x, w, output, nullptr, nullptr);
  };
}

}  // namespace cp::bench
