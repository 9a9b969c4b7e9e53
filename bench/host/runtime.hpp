// What the benchmark needs of libcp and of its baselines.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cp::bench {

// Every kernel takes two inputs, an output and a size.
struct Case {
  std::string title;
  std::string kernel;
  int size;
  std::array<uint32_t, 2> grid;
  std::array<uint32_t, 2> block;
  float tolerance = 0;  // How far two runtimes' results may be apart.
  std::string variant;
};

class Runtime {
 public:
  virtual ~Runtime() = default;
  virtual std::string name() const = 0;
  // Gives both inputs these values, and the output as many zeros.
  virtual void reset(const std::vector<float>& values) = 0;
  // Enqueues the kernel `times` times and waits.
  virtual void run(const Case& chosen, int times) = 0;
  virtual std::vector<float> output() = 0;
};

using Variants = std::map<std::string, std::vector<std::string>>;  // Their policies, by name.

// `count` is the length of each array.
std::unique_ptr<Runtime> open_libcp(std::string_view source, size_t count, const Variants& variants);
// PoCL, and then Intel's OpenCL runtime for CPUs if it is installed.
std::vector<std::unique_ptr<Runtime>> open_baselines(std::string_view source, size_t count);

}  // namespace cp::bench
