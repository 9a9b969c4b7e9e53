#include "harness.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>
#include <sstream>

#include "embedded/inputs_source.hpp"
#include "support/error.hpp"

namespace cp::bench {
namespace {

constexpr int kRounds = 15;

std::string cell(const std::string& key, const Json& value) {
  if (!value.is_number_float()) return value.is_string() ? value.get<std::string>() : value.dump();
  std::ostringstream text;
  const bool time = key.ends_with("_us") || key.ends_with("_s");
  text << std::fixed << std::setprecision(time ? 1 : 3) << value.get<double>();
  return text.str();
}

}  // namespace

Harness::Harness(Device given)
    : device(given),
      context(device),
      queue(device.has(CP_FEATURE_EXECUTION) ? Queue(context) : Queue()),
      inputs_(build(Image::from_code(embedded::inputs_source, "inputs.cu"))) {
  if (offline()) return;
  results = {{"device", device.name()},
             {"driver", device.text(CP_DEVICE_STRING_DRIVER)},
             {"shared_cache_mib", cache_bytes() / kMiB}};
  std::cout << results.dump() << '\n';
}

Program Harness::build(const Image& image, BuildOptions options) const {
  options.flags |= CP_BUILD_IGNORE_POLICY_ENVIRONMENT;
  Program program(context, image);
  program.build(options);
  for (const cp_report_entry_t& entry : program.report(device)) {
    if (entry.outcome != CP_OUTCOME_APPLIED)
      fail(CP_RESULT_ERROR_POLICY_REFUSED, "a policy left ", entry.before, ": ", entry.reason);
  }
  if (offline()) std::cout << program.output(device, CP_OUTPUT_REPORT);
  return program;
}

Words Harness::random(size_t count, uint32_t low, uint64_t span) {
  Words words(context, count);
  queue.launch(inputs_.kernel("randomise"), {1024, 256}, words, count, ++seed_, low, span);
  queue.wait();
  return words;
}

uint64_t Harness::digest(const Launch& launch, const Kernel& kernel, const Words& output) const {
  const Buffer<uint64_t> total(context, 1);
  queue.fill(total, 0);
  queue.fill(output, 0xDEADBEEF);
  launch(queue, kernel);
  queue.launch(inputs_.kernel("digest"), {1024, 256}, output, output.size(), total);
  return queue.read(total)[0];
}

std::vector<double> Harness::compare(const Launch& launch, const std::vector<Kernel>& kernels,
                                     const Words& output) const {
  const uint64_t expected = digest(launch, kernels[0], output);
  for (size_t index = 1; index < kernels.size(); ++index) {
    if (digest(launch, kernels[index], output) != expected)
      fail(CP_RESULT_ERROR_INTERNAL, "kernel ", index, " of a comparison wrote other results than the first");
  }
  std::vector<std::vector<double>> samples(kernels.size());
  std::vector<size_t> order(kernels.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random;
  for (int round = 0; round < kRounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const size_t index : order) {
      if (device.has(CP_FEATURE_L2_WINDOW)) check(cpContextResetKeptLines(context.get(), device.get()));
      launch(queue, kernels[index]);
      samples[index].push_back(queue.time([&] { launch(queue, kernels[index]); }));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& own : samples) {
    std::ranges::sort(own);
    medians.push_back(own[kRounds / 2] * 1e6);
  }
  return medians;
}

Tuning Harness::tune(const Case& work, cp_tune_flags_t flags) const {
  const cp_image_handle_t image = work.image.get();
  const cp_build_desc_t cold{.flags = CP_BUILD_NO_CACHE};
  const cp_tune_step_t step{work.kernel, nullptr};
  const cp_tune_range_t range{work.output.data(), work.output.bytes()};
  Launch launch = work.launch;
  const auto run = [](void* data, const cp_tune_trial_t* trial) {
    try {
      check(cpQueueRetain(trial->queue));
      const Queue on(trial->queue);
      check(cpKernelRetain(trial->kernels[0]));
      (*static_cast<Launch*>(data))(on, Kernel(trial->kernels[0]));
      return CP_RESULT_SUCCESS;
    } catch (const Exception& error) {
      return error.result();
    }
  };
  queue.fill(work.output, 0);
  return Tuning({.context = context.get(),
                 .queue = queue.get(),
                 .image_count = 1,
                 .images = &image,
                 .build = &cold,
                 .step_count = 1,
                 .steps = &step,
                 .range_count = 1,
                 .ranges = &range,
                 .run = run,
                 .data = &launch,
                 .flags = flags});
}

void Harness::table(const std::string& name, const Json& rows) {
  results[name] = rows;
  std::vector<std::string> lines(rows.size() + 1);
  for (const auto& column : rows[0].items()) {
    std::vector<std::string> cells{column.key()};
    for (const Json& row : rows) cells.push_back(cell(column.key(), row[column.key()]));
    const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (size_t line = 0; line < lines.size(); ++line)
      lines[line] += std::string(width + 2 - cells[line].size(), ' ') + cells[line];
  }
  std::cout << '\n' << name << '\n' << join(lines, "\n") << '\n' << std::flush;
}

}  // namespace cp::bench
