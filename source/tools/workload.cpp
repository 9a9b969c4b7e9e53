#include "tools/workload.hpp"

#include <iostream>

#include "support/error.hpp"
#include "tools/values.hpp"

namespace cp::tools {
namespace {

cp_dim3_t parse_extent(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() > 3) throw UsageError(cat("'", text, "' has more than three dimensions"));
  const auto part = [&](size_t index) {
    return static_cast<uint32_t>(index < parts.size() ? parse_count(parts[index], UINT32_MAX) : 1);
  };
  return {part(0), part(1), part(2)};
}

Device numbered_device(uint32_t number) {
  const std::vector<Device> devices = Device::all();
  if (number >= devices.size()) {
    fail(CP_RESULT_ERROR_NOT_FOUND, "there is no device ", number, "; `cpctl devices` lists ", devices.size(),
         ", numbered from 0");
  }
  return devices[number];
}

std::string only_kernel(const Program& program, Device device) {
  std::vector<cp_kernel_info_t> kernels = program.kernels(device);
  std::erase_if(kernels, [](const cp_kernel_info_t& kernel) { return *kernel.variant; });
  if (kernels.empty()) fail(CP_RESULT_ERROR_NOT_FOUND, "the program has no kernel");
  if (kernels.size() == 1) return kernels[0].symbol;
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const cp_kernel_info_t& kernel : kernels) names.emplace_back(kernel.name);
  throw UsageError(cat("choose a kernel with --kernel: ", join(names)));
}

void build_and_log(const Program& program, Device device, const BuildOptions& options) {
  program.build(options);
  if (!device.has(CP_FEATURE_REFLECTION)) return;
  if (const std::string_view log = trim(program.build_info(device).log); !log.empty())
    std::cerr << log << '\n';
}

}  // namespace

std::vector<Image> load_images(const SourceOptions& source) {
  std::vector<Image> images;
  images.reserve(source.files.size());
  for (const std::string& file : source.files) images.push_back(Image::from_file(file));
  return images;
}

BuildOptions build_options(const SourceOptions& source) {
  BuildOptions build{.policies = source.policies, .policy_files = source.policy_files};
  for (const std::string& define : source.defines) build.options.push_back("-D" + define);
  for (const std::string& folder : source.includes) build.options.push_back("-I" + folder);
  build.options.insert(build.options.end(), source.options.begin(), source.options.end());
  for (const std::string& kernel : source.kernels) build.options.push_back("--instantiate=" + kernel);
  if (source.no_cache) build.flags |= CP_BUILD_NO_CACHE;
  return build;
}

std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view option,
                                                     std::string_view shape) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
    throw UsageError(cat(option, " '", text, "' should read ", shape));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Workload::Workload(const WorkloadOptions& options, cp_build_flags_t flags)
    : device(numbered_device(options.device)),
      context(device),
      images(load_images(options.source)),
      build(build_options(options.source)),
      program(context, images),
      queue(context) {
  launch.grid = parse_extent(options.grid);
  launch.block = parse_extent(options.block);
  launch.shared_bytes = parse_count(options.shared, UINT32_MAX);
  build.flags |= flags;
  if (options.kernel.find('<') != std::string::npos)
    build.options.push_back("--instantiate=" + options.kernel);
  build_and_log(program, device, build);
  kernel_name = options.kernel.empty() ? only_kernel(program, device) : options.kernel;
  kernel_ = program.kernel(kernel_name);

  uint64_t seed = 0;
  for (const std::string& argument : options.arguments) {
    Value value = parse_value(argument, ++seed);
    if (value.buffer) {
      void* address = buffers.try_emplace(values_.size(), context, value.bytes.size()).first->second.data();
      queue.wait_after(cpEnqueueCopy(queue.get(), address, value.bytes.data(), value.bytes.size()));
      regions_[cat(values_.size())] = {value.type, address, value.bytes.size(), value.shape};
      values_.emplace_back(reinterpret_cast<const char*>(&address), sizeof address);
    } else {
      values_.push_back(std::move(value.bytes));
    }
  }
  for (const std::string& value : values_) {
    pointers_.push_back(value.data());
    sizes_.push_back(value.size());
  }
  launch.argument_count = values_.size();
  launch.arguments = pointers_.data();
  launch.argument_sizes = sizes_.data();

  for (const std::string& assignment : options.variables) {
    const auto [name, text] = split_assignment(assignment, "--variable", "NAME=VALUE, as in scale=f32:2");
    const Value value = parse_value(text, ++seed);
    queue.wait_after(cpEnqueueWriteVariable(queue.get(), program.variable(name).get(), 0, value.bytes.data(),
                                            value.bytes.size()));
    const cp_variable_info_t info = program.variable(name).info(device);
    regions_['@' + name] = {value.type, info.address, info.size,
                            value.bytes.size() == info.size ? value.shape : std::nullopt};
  }
}

Workload::Region Workload::region(const std::string& name) const {
  const auto position = parse_number(name);
  if (const auto set = regions_.find(position ? cat(*position) : name); set != regions_.end())
    return set->second;
  if (!name.starts_with('@'))
    throw UsageError(cat("'", name, "' is neither the position of a buffer argument, from 0, nor @variable"));
  const cp_variable_info_t info = program.variable(name.substr(1)).info(device);
  return {"u8", info.address, info.size, {}};
}

std::string Workload::read(const Region& region) const {
  std::string bytes(region.bytes, '\0');
  queue.wait_after(cpEnqueueCopy(queue.get(), bytes.data(), region.address, bytes.size()));
  return bytes;
}

void Workload::enqueue() const { check(cpEnqueueLaunch(queue.get(), kernel_.get(), &launch)); }

}  // namespace cp::tools
