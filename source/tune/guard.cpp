#include "tune/guard.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "support/error.hpp"
#include "tune/tolerance.hpp"

namespace cp::tune {
namespace {

// Outputs are compared where they are: a copy to the host would take longer than all of a candidate's runs.
constexpr const char* compare_source = R"(
#include <cp/kernel.h>
CP_KERNEL void compare(const CP_GLOBAL uint8_t* a, const CP_GLOBAL uint8_t* b, uint64_t words, uint64_t size,
                       uint64_t words_per_block, CP_GLOBAL uint32_t* differs) {
  const uint64_t first = cp_block_id(0) * words_per_block;
  const uint64_t end = first + words_per_block < words ? first + words_per_block : words;
  uint64_t bits = 0;
  for (uint64_t i = first + cp_thread_id(0); i < end; i += cp_block_size(0))
    bits |= ((const CP_GLOBAL uint64_t*)a)[i] ^ ((const CP_GLOBAL uint64_t*)b)[i];
  for (uint64_t i = words * 8 + cp_global_id(0); i < size; i += cp_global_size(0)) bits |= a[i] ^ b[i];
  if (bits) cp_atomic_max(differs, 1u);
}
)";

cp_memory_info_t memory_at(const Job& job, const void* pointer) {
  cp_memory_info_t info{};
  check(cpMemGetInfo(job.context.get(), pointer, &info));
  return info;
}

// The pointer that a launch passes for an operand such as "2", or in a struct such as "0+16". Nothing for a
// table or a variable, or if a callback launches.
std::optional<const char*> pointer_argument(const cp_kernel_info_t& kernel, const cp_launch_desc_t* launch,
                                            std::string_view path) {
  const size_t plus = path.find('+');
  const auto position = parse_number(path.substr(0, plus));
  const auto offset = plus == path.npos ? 0 : parse_number(path.substr(plus + 1));
  const char* pointer = nullptr;
  if (!launch || !launch->arguments || !position || !offset ||
      *position >= std::min(launch->argument_count, kernel.parameter_count) ||
      !launch->arguments[*position] || *offset + sizeof pointer > kernel.parameters[*position].size)
    return std::nullopt;
  std::memcpy(static_cast<void*>(&pointer), static_cast<const char*>(launch->arguments[*position]) + *offset,
              sizeof pointer);
  return pointer;
}

// Tells an address from a number, such as an offset, that the analysis could not tell from a pointer.
bool is_memory(const Job& job, const char* pointer) {
  if (memory_at(job, pointer).kind != CP_MEMORY_KIND_PAGEABLE) return true;
  const char* page = pointer - reinterpret_cast<uintptr_t>(pointer) % getpagesize();
  return job.device.has(CP_FEATURE_PAGEABLE_ACCESS) && msync(const_cast<char*>(page), 1, MS_ASYNC) == 0;
}

}  // namespace

Guard::Guard(const Job& job) : job_(job) {
  for (const cp_tune_range_t& range : job.ranges) {
    if (range.size && memory_at(job, range.pointer).kind == CP_MEMORY_KIND_PAGEABLE &&
        !job.device.has(CP_FEATURE_PAGEABLE_ACCESS))
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTune: kernels cannot reach the range at ", range.pointer);
    const size_t index = &range - job.ranges.data();
    add(range.pointer, range.size, "",
        job.tolerance ? job.tolerance->elements[index] : CP_TUNE_ELEMENT_EXACT);
  }
  // The home program's own instances are guarded too, since a pointer in an argument or in another variable
  // may lead there.
  for (const cp_variable_info_t& variable : job.home.variables(job.device))
    add(variable.address, variable.size, variable.symbol, CP_TUNE_ELEMENT_EXACT);
  for (const cp_operand_info_t& operand : job.plain.operands(job.device))
    may_vary_ |=
        operand.atomics && std::ranges::count(job.plan.kernels, operand.kernel, &Plan::Kernel::symbol);
  if (!job.desc.reset) require_cover();
  if (!regions_.empty()) {
    const Program program(job.context, Image::from_code(compare_source, "compare.cu", CP_FORMAT_SOURCE));
    program.build({.devices = {job.device}, .flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT});
    compare_ = program.kernel("compare");
    differs_.emplace(job.context, regions_.size(), cp_memory_desc_t{.device = job.device.get()});
  }
}

void Guard::require_cover() const {
  const auto covered = [&](const char* pointer) {
    const cp_memory_info_t memory = memory_at(job_, pointer);
    return std::ranges::any_of(regions_, [&](const Region& region) {
      const auto* begin = static_cast<const char*>(region.address);
      return begin && ((pointer >= begin && pointer < begin + region.size) ||
                       (memory.base && memory.base == memory_at(job_, begin).base));
    });
  };
  for (const cp_operand_info_t& operand : job_.plain.operands(job_.device)) {
    if (operand.stores + operand.atomics == 0 || *operand.path == '@') continue;
    const bool certain = operand.stores + operand.atomics > operand.uncertain;
    for (size_t step = 0; step < job_.steps.size(); ++step) {
      const cp_kernel_info_t& kernel = job_.kernels[step];
      if (std::string_view(kernel.symbol) != operand.kernel) continue;
      const auto pointer = pointer_argument(kernel, job_.steps[step].launch, operand.path);
      if (pointer ? !*pointer || covered(*pointer) || (!certain && !is_memory(job_, *pointer))
                  : !certain || !job_.ranges.empty())
        continue;
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTune: ", kernel.name, certain ? " writes" : " may write",
           " operand ", operand.path,
           ", which trials would corrupt: name its range, or give a reset callback");
    }
  }
}

void Guard::add(void* address, size_t size, const char* symbol, cp_tune_element_t element) {
  if (size == 0) return;
  const auto saved = std::make_shared<Buffer<char>>(snapshot(address, size));
  regions_.push_back({symbol, false, address, size, saved, {}, element});
  if (*symbol) regions_.push_back({symbol, true, nullptr, size, saved, {}});
}

Buffer<char> Guard::snapshot(const void* address, size_t size) const {
  Buffer<char> copy(job_.context, size, {.device = job_.device.get()});
  job_.queue.wait_after(cpEnqueueCopy(job_.queue.get(), copy.data(), address, size));
  return copy;
}

void* Guard::address(size_t index, const Instances& instances) const {
  return !regions_[index].scratch ? regions_[index].address : instances.empty() ? nullptr : instances[index];
}

Guard::Instances Guard::adopt(const Program& scratch) {
  std::map<std::string_view, cp_variable_info_t> variables;
  for (const cp_variable_info_t& variable : scratch.variables(job_.device))
    variables[variable.symbol] = variable;
  Instances instances(regions_.size());
  for (size_t index = 0; index < regions_.size(); ++index) {
    const Region& region = regions_[index];
    const auto own = variables.find(region.symbol);
    if (!region.scratch || own == variables.end() || own->second.address == regions_[index - 1].address)
      continue;
    if (own->second.size != region.size) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTune: '", own->second.name, "' has ", region.size,
           " bytes in the program and ", own->second.size,
           " in the tuner's build; give both the same options");
    }
    instances[index] = own->second.address;
  }
  if (!variables.empty()) repair(instances);
  return instances;
}

std::vector<uint32_t> Guard::differences(const Instances& instances, Contents contents) {
  if (regions_.empty()) return {};
  const bool cpu = job_.device.property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_CPU;
  const uint64_t words_per_block = 8192;
  job_.queue.fill(*differs_, 0);
  for (size_t index = 0; index < regions_.size(); ++index) {
    const void* memory = address(index, instances);
    if (!memory) continue;
    const uint64_t size = regions_[index].size;
    const uint64_t words = reinterpret_cast<uintptr_t>(memory) % 8 == 0 ? size / 8 : 0;
    const auto blocks = static_cast<uint32_t>(size / 8 / words_per_block + 1);
    job_.queue.launch(compare_, {blocks, cpu ? 1U : 256U}, memory, contents(regions_[index]), words, size,
                      words_per_block, differs_->data() + index);
  }
  return job_.queue.read(*differs_);
}

void Guard::remember(const Instances& instances) {
  const auto changed =
      differences(instances, [](const Region& region) -> const auto& { return *region.saved; });
  for (size_t index = 0; index < regions_.size(); ++index)
    if (changed[index]) regions_[index].expected = snapshot(address(index, instances), regions_[index].size);
}

bool Guard::matches(const Instances& instances, bool unmodified) {
  const auto wrong = differences(instances, [](const Region& region) -> const auto& {
    return region.expected ? *region.expected : *region.saved;
  });
  for (size_t index = 0; index < regions_.size(); ++index) {
    if (!wrong[index]) regions_[index].rising = false;
    if (wrong[index] && !is_close(index, unmodified)) return false;
  }
  return true;
}

bool Guard::may_drift() const { return std::ranges::any_of(regions_, &Region::rising); }

bool Guard::is_close(size_t index, bool unmodified) {
  Region& region = regions_[index];
  if (region.element == CP_TUNE_ELEMENT_EXACT) return false;
  // The range may have held an earlier run's result, which the reference run happened to repeat. It is an
  // output all the same, and must be put back from now on.
  if (!region.expected) {
    if (!unmodified && !may_vary_ && job_.tolerance->tolerance == 0) return false;
    region.expected = snapshot(region.saved->data(), region.size);
  }
  const auto read = [&](const void* address) {
    std::string bytes(region.size, '\0');
    job_.queue.wait_after(cpEnqueueCopy(job_.queue.get(), bytes.data(), address, region.size));
    return bytes;
  };
  const double found = deviation(region.element, read(region.expected->data()), read(region.address));
  if (unmodified) {
    may_vary_ = true;
    region.rising &= found > region.spread;
    region.spread = std::max(region.spread, found);
  }
  if (job_.tolerance->tolerance > 0) return found <= job_.tolerance->tolerance;
  return unmodified ? found <= kMostSpread
                    : may_vary_ && found <= learnt_tolerance(region.element, region.spread);
}

void Guard::restore(const Instances& instances) const {
  for (size_t index = 0; index < regions_.size(); ++index) {
    const Region& region = regions_[index];
    void* memory = address(index, instances);
    if (memory && region.expected) job_.queue.copy(memory, region.saved->data(), region.size);
  }
}

void Guard::repair(const Instances& instances) {
  const auto changed =
      differences(instances, [](const Region& region) -> const auto& { return *region.saved; });
  for (size_t index = 0; index < regions_.size(); ++index)
    if (changed[index])
      job_.queue.copy(address(index, instances), regions_[index].saved->data(), regions_[index].size);
  job_.queue.wait();
}

}  // namespace cp::tune
