// cpctl run
#include <algorithm>
#include <iomanip>
#include <iostream>

#include "support/files.hpp"
#include "tools/values.hpp"
#include "tools/workload.hpp"

namespace cp::tools {
namespace {

using Outputs = std::vector<std::pair<std::string, Workload::Region>>;

void print_times(const Workload& workload, uint32_t runs) {
  std::vector<double> seconds(runs);
  for (double& sample : seconds) sample = workload.queue.time([&] { workload.enqueue(); });
  std::ranges::sort(seconds);
  std::cout << std::fixed << std::setprecision(1) << "time: median " << seconds[runs / 2] * 1e6
            << " us, least " << seconds.front() * 1e6 << " us, most " << seconds.back() * 1e6 << " us, of "
            << runs << " runs\n";
}

}  // namespace

void run(const RunCommand& command) {
  const Workload workload(command.workload);
  if (workload.device.has(CP_FEATURE_OPERAND_POLICIES) && workload.device.has(CP_FEATURE_REFLECTION))
    std::cerr << workload.program.output(workload.device, CP_OUTPUT_REPORT);

  Outputs prints;
  for (const std::string& text : command.prints) {
    const size_t equals = text.find('=');
    const std::string name = text.substr(0, equals);
    prints.emplace_back(name, workload.region(name));
    if (equals != std::string::npos) prints.back().second.type = text.substr(equals + 1);
  }
  Outputs saves;
  for (const std::string& text : command.saves) {
    const auto [name, path] = split_assignment(text, "--save", "WHAT=FILE, as in 2=out.bin");
    saves.emplace_back(path, workload.region(name));
  }

  workload.enqueue();
  workload.queue.wait();
  for (const auto& [name, region] : prints) {
    const std::string elements = format_elements(region.type, workload.read(region));
    std::cout << name << ": " << elements << '\n';
  }
  for (const auto& [path, region] : saves) write_file(path, workload.read(region));
  if (command.timed_runs) print_times(workload, command.timed_runs);
}

}  // namespace cp::tools
