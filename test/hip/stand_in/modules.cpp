#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <future>
#include <map>

#include "state.hpp"
#include "support/elf.hpp"
#include "targets/cpu/code.hpp"
#include "translate.hpp"

namespace cp::hip {

struct Module {
  int device;
  std::shared_ptr<const build::Artifact> artifact;
  std::unique_ptr<cpu::Code> code;
  std::set<std::string, std::less<>> exports;  // Of AMD's code object.
  std::map<std::string, Range> variables;
  std::map<std::string, Function*> functions;
  std::mutex mutex;
  std::atomic<int> running = 0;
};

struct Function {
  Module& module;
  const build::KernelInfo& info;
  const cpu::Entry& entry;
};

namespace {

// HIP takes no size. The section headers come last.
std::string_view extent_of(const void* image) {
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  expect(std::memcmp(image, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU, invalid_image);
  return {static_cast<const char*>(image), header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr)};
}

std::shared_ptr<const build::Artifact> build_for_host(std::string_view text) {
  static std::mutex mutex;
  static auto& built = *new std::map<std::string, std::shared_ptr<build::Artifact>, std::less<>>;
  const std::scoped_lock lock(mutex);
  if (const auto found = built.find(text); found != built.end()) return found->second;
  const auto artifact = std::make_shared<build::Artifact>();
  cpu::toolchain().generate(
      {"host", {{"the code object", CP_FORMAT_LLVM_IR, to_host_dialect(text)}}, {"-O1"}}, *artifact);
  return built[std::string(text)] = artifact;
}

std::unique_ptr<Module> load(const void* image) {
  const std::map<std::string, unsigned> machines{
      {"gfx90a", 0x3f}, {"gfx1100", 0x41}, {"gfx1200", 0x48}, {"gfx942", 0x4c}};
  const Elf file(Bytes(extent_of(image), "the code object"));
  expect((file.header().e_flags & 0xff) == machines.at(target_of(current_device())), no_binary_for_gpu);
  const auto text = file.contents(ir_section);
  if (!text) fail(CP_RESULT_ERROR_UNSUPPORTED, "the code object was not built with the stand-in's comgr");
  auto module = std::make_unique<Module>();
  for (const Elf::Symbol& symbol : file.symbols(SHT_DYNSYM)) {
    rule(symbol.name.empty() || symbol.entry.st_shndx != SHN_UNDEF, invalid_image, "a symbol is undefined");
    module->exports.emplace(symbol.name);
  }
  module->device = current_device();
  module->artifact = build_for_host(text->view());
  module->code =
      cpu::load(*module->artifact, {{std::string(yield_symbol), reinterpret_cast<void*>(sched_yield)}});
  for (const build::VariableInfo& variable : module->artifact->variables) {
    if (!module->exports.contains(variable.symbol) || variable.size == 0) continue;
    add_range(
        module->variables[variable.symbol] = {static_cast<char*>(module->code->variable(variable.symbol)),
                                              variable.size, Range::Kind::variable, module->device});
  }
  return module;
}

Module& module_of_current_device(Module* handle) {
  rule(Live<Module>::get(handle).device == current_device(), invalid_device,
       "the module is not of the current device");
  return *handle;
}

Function& function_of_current_device(Function* handle) {
  module_of_current_device(&Live<Function>::get(handle).module);
  return *handle;
}

int blocks_per_unit(const Function& function, unsigned threads, size_t shared_bytes) {
  const size_t shared = std::max<size_t>(1, shared_bytes + function.entry.static_shared_bytes());
  return std::min<size_t>({2, most_threads / threads, most_shared_bytes / shared});
}

struct alignas(64) Arguments {
  char bytes[4096];
  std::vector<const void*> words;  // Those that may be pointers.
};

std::shared_ptr<Arguments> pack(const Function& function, void** values) {
  auto packed = std::make_shared<Arguments>();
  for (const auto& parameter : function.info.parameters) {
    expect(parameter.offset + parameter.size <= sizeof packed->bytes, invalid_value);
    std::memcpy(packed->bytes + parameter.offset, *values++, parameter.size);
    void* pointer = nullptr;
    if (parameter.size == sizeof pointer)
      std::memcpy(&pointer, packed->bytes + parameter.offset, sizeof pointer);
    packed->words.push_back(pointer);
  }
  return packed;
}

}  // namespace

Stream::Node kernel_node(const KernelNode& launch, bool cooperative) {
  auto* const handle = static_cast<Function*>(launch.function);
  const Function& function = function_of_current_device(handle);
  cpu::Launch shape{std::to_array(launch.grid), std::to_array(launch.block), launch.shared_bytes};
  const auto& [grid, block, shared_bytes, none, hand_over] = shape;
  const uint64_t blocks = uint64_t{grid[0]} * grid[1] * grid[2];
  const uint64_t threads = uint64_t{block[0]} * block[1] * block[2];
  rule(blocks && threads && threads <= most_threads && grid[0] <= INT32_MAX &&
           std::max(grid[1], grid[2]) <= UINT16_MAX && blocks_per_unit(function, threads, shared_bytes) > 0,
       invalid_configuration, "a launch is beyond the device's limits");
  expect(uint64_t{grid[0]} * block[0] <= UINT32_MAX, invalid_configuration);
  expect(!cooperative || blocks <= uint64_t{unit_count} * blocks_per_unit(function, threads, shared_bytes),
         cooperative_too_large);
  const auto arguments = pack(function, launch.arguments);
  shape.arguments = arguments.get();
  stand_in::count_kernel_launch();
  const auto require_all_reached = [arguments, device = current_device()] {
    for (const void* pointer : arguments->words) require_reach(device, pointer);
  };
  return [=, &function](Stream& on) {
    require_all_reached();
    ++Live<Function>::get(handle).module.running;
    const std::shared_ptr<Module> running(&function.module, [](Module* module) { --module->running; });
    on.enqueue([=, &function, held = std::pair(running, arguments)] {
      call(require_all_reached);  // Peer access must last until now.
      if (!cooperative) return function.entry.run(shape, 0, blocks);
      std::vector<std::future<void>> all(blocks);
      for (uint64_t i = 0; i < blocks; ++i)
        all[i] = std::async(std::launch::async, [&, i] { function.entry.run(shape, i, i + 1); });
      for (auto& one : all) one.get();
    });
  };
}

size_t stand_in_loaded_modules() { return Live<Module>::count(); }

Result hipModuleLoadData(Module** module, const void* image) {
  try {
    return call([&] { *module = Live<Module>::add(load(image)); });
  } catch (const Error& error) {
    std::fprintf(stderr, "HIP stand-in: %s\n", error.what());
    return invalid_image;
  }
}

Result hipModuleUnload(Module* handle) {
  return call([&] {
    require_relaxed();
    rule(module_of_current_device(handle).running == 0, invalid_value,
         "a module is unloaded before its kernels end");
    const std::unique_ptr<Module> module = Live<Module>::take(handle);
    for (const auto& [name, function] : module->functions) Live<Function>::take(function);
    for (const auto& [name, range] : module->variables) take_range(range.start, {Range::Kind::variable});
  });
}

Result hipModuleGetFunction(Function** function, Module* handle, const char* name) {
  return call([&] {
    Module& module = module_of_current_device(handle);
    const auto info = std::ranges::find(module.artifact->kernels, name, &build::KernelInfo::symbol);
    expect(module.exports.contains(cat(name, ".kd")) && info != module.artifact->kernels.end(), not_found);
    const std::scoped_lock lock(module.mutex);
    Function*& known = module.functions[name];
    if (!known)
      known =
          Live<Function>::add(std::make_unique<Function>(Function{module, *info, module.code->entry(name)}));
    *function = known;
  });
}

Result hipModuleGetGlobal(void** address, size_t* size, Module* handle, const char* name) {
  return call([&] {
    const auto& variables = module_of_current_device(handle).variables;
    expect(variables.contains(name), not_found);
    *address = variables.at(name).start;
    *size = variables.at(name).size;
  });
}

Result hipFuncGetAttribute(int* value, int attribute, Function* handle) {
  return call([&] {
    const std::map<int, int> values{
        {function_block_threads, most_threads},
        {function_shared_bytes, function_of_current_device(handle).entry.static_shared_bytes()},
        {function_local_bytes, 0},
        {function_registers, 32}};
    rule(values.contains(attribute), invalid_value, "no such attribute");
    *value = values.at(attribute);
  });
}

Result hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function* function, int threads,
                                                          size_t shared) {
  return call([&] {
    rule(threads > 0, invalid_value, "a block is empty");
    *blocks = blocks_per_unit(function_of_current_device(function), threads, shared);
  });
}

Result hipModuleLaunchKernel(Function* function, unsigned x, unsigned y, unsigned z, unsigned width,
                             unsigned height, unsigned depth, unsigned shared, Stream* stream,
                             void** arguments, void** extra) {
  if (extra) return not_supported;
  const KernelNode launch{{width, height, depth}, nullptr, function, {x, y, z}, arguments, shared};
  return call([&] { stream_of_current_device(stream).submit(kernel_node(launch, false)); });
}

Result hipModuleLaunchCooperativeKernel(Function* function, unsigned x, unsigned y, unsigned z,
                                        unsigned width, unsigned height, unsigned depth, unsigned shared,
                                        Stream* stream, void** arguments) {
  const KernelNode launch{{width, height, depth}, nullptr, function, {x, y, z}, arguments, shared};
  // ROCm 6 does not capture a cooperative launch.
  return call([&] { kernel_node(launch, true)(stream_of_current_device(stream)); });
}

}  // namespace cp::hip
