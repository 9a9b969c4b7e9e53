// cpctl run
#include <algorithm>
#include <deque>
#include <iomanip>
#include <iostream>

#include "support/pending_file.hpp"
#include "support/signals.hpp"
#include "tools/npy.hpp"
#include "tools/outputs.hpp"
#include "tools/values.hpp"
#include "tools/workload.hpp"

namespace cp::tools {
namespace {

using Outputs = std::vector<std::pair<std::string, Workload::Region>>;

// What --save writes. An array keeps the shape of the .npy file that it came from.
std::string saved_form(const std::string& path, const Workload::Region& region, std::string bytes) {
  if (!is_npy(path)) return bytes;
  const std::vector<uint64_t> flat{element_count(region.type, bytes.size())};
  return write_npy({region.shape.value_or(flat), std::move(bytes)}, region.type);
}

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
  std::vector<std::string> saved;
  Paths paths;
  for (const std::string& text : command.saves) {
    const auto [name, path] = split_assignment(text, "--save", "WHAT=FILE, as in 2=out.bin");
    saved.push_back(name);
    paths.push_back(path);
  }
  if (!paths.empty()) {
    require_separate("--save", paths, code_and_data_inputs(command.workload));
    require_separate("--save", paths, policy_inputs(command.workload.source));
  }
  for (const std::string& path : paths) require_writable(path);
  clean_up_on_signals(paths);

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
  for (size_t index = 0; index < paths.size(); ++index)
    saves.emplace_back(paths[index], workload.region(saved[index]));

  workload.enqueue();
  workload.queue.wait();
  for (const auto& [name, region] : prints) {
    const std::string elements = format_elements(region.type, workload.read(region));
    std::cout << name << ": " << elements << '\n';
  }
  std::deque<PendingFile> files;  // So that all are written, or none.
  for (const auto& [path, region] : saves)
    files.emplace_back(path, saved_form(path, region, workload.read(region)));
  for (PendingFile& file : files) file.commit();
  if (command.timed_runs) print_times(workload, command.timed_runs);
}

}  // namespace cp::tools
