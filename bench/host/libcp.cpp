#include <cp/cp.hpp>
#include <cstdlib>

#include "runtime.hpp"

namespace cp::bench {
namespace {

Device host_device() {
  setenv("CP_ADAPTER", "host", 1);
  return Device::best();
}

class Libcp : public Runtime {
 public:
  Libcp(std::string_view source, size_t count, const Variants& variants)
      : program_(context_, Image::from_code(source, "kernels.cu")),
        first_(context_, count),
        second_(context_, count),
        output_(context_, count) {
    BuildOptions options;
    for (const auto& [variant, policies] : variants) options.variants.push_back({variant, policies});
    program_.build(options);
  }

  std::string name() const override { return "libcp"; }

  void reset(const std::vector<float>& values) override {
    queue_.write(first_, values);
    queue_.write(second_, values);
    queue_.fill(output_, 0);
    queue_.wait();
  }

  void run(const Case& chosen, int times) override {
    Kernel kernel = program_.kernel(chosen.kernel);
    if (!chosen.variant.empty()) kernel = kernel.variant(chosen.variant);
    const LaunchShape shape{{chosen.grid[0], chosen.grid[1]}, {chosen.block[0], chosen.block[1]}};
    for (int i = 0; i < times; ++i)
      queue_.launch(kernel, shape, first_.data(), second_.data(), output_.data(), chosen.size);
    queue_.wait();
  }

  std::vector<float> output() override { return queue_.read(output_); }

 private:
  Context context_{host_device()};
  Queue queue_{context_};
  Program program_;
  Buffer<float> first_;
  Buffer<float> second_;
  Buffer<float> output_;
};

}  // namespace

std::unique_ptr<Runtime> open_libcp(std::string_view source, size_t count, const Variants& variants) {
  return std::make_unique<Libcp>(source, count, variants);
}

}  // namespace cp::bench
