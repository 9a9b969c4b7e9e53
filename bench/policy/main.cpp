// cp-bench-policy gain|matmul|share|tuner [--json FILE] [--offline TARGET]
#include <iostream>
#include <map>

#include "harness.hpp"
#include "support/files.hpp"

int main(int argc, char** argv) try {
  using namespace cp::bench;
  const std::map<std::string, void (*)(Harness&)> benchmarks{
      {"gain", gain}, {"matmul", matmul}, {"share", share}, {"tuner", tuner}};
  std::map<std::string, std::string> options{{"--json", ""}, {"--offline", ""}};
  for (int index = 2; index + 1 < argc; index += 2) options[argv[index]] = argv[index + 1];
  if (argc % 2 != 0 || options.size() != 2 || !benchmarks.contains(argv[1])) {
    std::cerr << "usage: cp-bench-policy gain|matmul|share|tuner [--json FILE] [--offline TARGET]\n"
                 "These need an NVIDIA GPU of sm_90; with --offline they only build.\n";
    return 2;
  }
  const std::string& target = options["--offline"];
  const cp::Device device = target.empty() ? cp::Device::best() : cp::Device::offline(target);
  if (std::string_view(device.adapter()) != "cuda")
    throw std::runtime_error(std::string("this needs an NVIDIA GPU, not ") + device.name());
  Harness harness(device);
  benchmarks.at(argv[1])(harness);
  if (!options["--json"].empty()) cp::write_file(options["--json"], harness.results.dump(1) + '\n');
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cp-bench-policy: " << error.what() << '\n';
  return 1;
}
