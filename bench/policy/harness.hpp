// What the policy benchmarks share: a device, inputs, interleaved timing and tables.
#pragma once

#include <cp/cp.hpp>
#include <functional>
#include <nlohmann/json.hpp>

namespace cp::bench {

using Json = nlohmann::ordered_json;
using Words = Buffer<uint32_t>;

constexpr uint64_t kMiB = 1 << 20;

// Enqueues one run of a kernel on a benchmark's data.
using Launch = std::function<void(const Queue&, const Kernel&)>;

// One kernel to tune, with its data.
struct Case {
  const char* kernel;
  Image image;
  Launch launch;
  const Words& output;
};

class Harness {
 public:
  // On an offline device a benchmark only builds its programs.
  explicit Harness(Device given);

  bool offline() const { return !queue; }
  uint64_t cache_bytes() const { return device.property(CP_DEVICE_PROPERTY_SHARED_CACHE_BYTES); }

  // Fails if a policy left an access as it was.
  Program build(const Image& image, BuildOptions options = {}) const;

  Words random(size_t count, uint32_t low = 0, uint64_t span = uint64_t{1} << 32);
  // Of what one run writes into `output`.
  uint64_t digest(const Launch& launch, const Kernel& kernel, const Words& output) const;
  // Each kernel's median microseconds, timed in turns. Fails unless all write the same `output`.
  std::vector<double> compare(const Launch& launch, const std::vector<Kernel>& kernels,
                              const Words& output) const;

  // Searches with no help from the disk cache.
  Tuning tune(const Case& work, cp_tune_flags_t flags) const;

  // Prints rows that have the same keys, and adds them to `results`.
  void table(const std::string& name, const Json& rows);

  Device device;
  Context context;
  Queue queue;
  Json results;

 private:
  Program inputs_;
  uint64_t seed_ = 0;
};

// The benchmarks.
void gain(Harness& harness);
void matmul(Harness& harness);
void share(Harness& harness);
void tuner(Harness& harness);

}  // namespace cp::bench
