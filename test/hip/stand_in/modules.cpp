// HIP's calls about modules and launches. A kernel is its IR, built for the cpu target.
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>

#include "stand_in/kernels.hpp"
#include "state.hpp"
#include "support/elf.hpp"
#include "targets/amd/older_ir.hpp"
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
  std::shared_ptr<stand_in::ModuleUse> use = std::make_shared<stand_in::ModuleUse>();
};

struct Function {
  Module& module;
  const build::KernelInfo& info;
  const cpu::Entry& entry;
};

namespace {

using stand_in::most_threads;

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
  // The host's clang may be older than ROCm's.
  const std::string ir = amd::in_older_spelling(std::string(text)).value_or(std::string(text));
  // With -cuid, static kernels and variables keep the long names that they have in the code object.
  cpu::toolchain().generate(
      {"host", {{"the code object", CP_FORMAT_LLVM_IR, to_host_dialect(ir)}}, {"-O1", "-cuid=0"}}, *artifact);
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
    stand_in::add_range(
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
  return stand_in::blocks_per_unit(threads, shared_bytes + function.entry.static_shared_bytes(),
                                   most_shared_bytes);
}

}  // namespace

stand_in::Stream::Node kernel_node(const KernelNode& launch, bool cooperative) {
  const Function& function = function_of_current_device(static_cast<Function*>(launch.function));
  cpu::Launch shape{std::to_array(launch.grid), std::to_array(launch.block), launch.shared_bytes};
  const auto& grid = launch.grid;
  const auto& block = launch.block;
  const size_t shared_bytes = launch.shared_bytes;
  const uint64_t blocks = uint64_t{grid[0]} * grid[1] * grid[2];
  const uint64_t threads = uint64_t{block[0]} * block[1] * block[2];
  rule(blocks && threads && threads <= most_threads && grid[0] <= INT32_MAX &&
           std::max(grid[1], grid[2]) <= UINT16_MAX && blocks_per_unit(function, threads, shared_bytes) > 0,
       invalid_configuration, "a launch is beyond the device's limits");
  expect(uint64_t{grid[0]} * block[0] <= UINT32_MAX, invalid_configuration);
  const auto arguments = std::make_shared<stand_in::Arguments>();
  void** value = launch.arguments;
  for (const auto& parameter : function.info.parameters)
    arguments->put(parameter.offset, *value++, parameter.size);
  shape.arguments = arguments->data();
  return stand_in::kernel_node(
      {function.module.use, arguments, blocks, blocks_per_unit(function, threads, shared_bytes), cooperative,
       [&entry = function.entry, shape](uint64_t first, uint64_t end) { entry.run(shape, first, end); }});
}

size_t stand_in_loaded_modules() { return Live<Module>::count(); }

Result hipModuleLoadData(Module** module, const void* image) {
  try {
    return result_of([&] { Live<Module>::add(module, load(image)); });
  } catch (const Error& error) {
    std::fprintf(stderr, "HIP stand-in: %s\n", error.what());
    return invalid_image;
  }
}

Result hipModuleUnload(Module* handle) {
  return result_of([&] {
    stand_in::require_relaxed();
    module_of_current_device(handle).use->unload();
    const std::unique_ptr<Module> module = Live<Module>::take(handle);
    for (const auto& [name, function] : module->functions) Live<Function>::take(function);
    for (const auto& [name, range] : module->variables)
      stand_in::take_range(range.start, {Range::Kind::variable});
  });
}

Result hipModuleGetFunction(Function** function, Module* handle, const char* name) {
  return result_of([&] {
    Module& module = module_of_current_device(handle);
    const auto info = std::ranges::find(module.artifact->kernels, name, &build::KernelInfo::symbol);
    expect(module.exports.contains(cat(name, ".kd")) && info != module.artifact->kernels.end(), not_found);
    const std::scoped_lock lock(module.mutex);
    Function*& known = module.functions[name];
    if (!known)
      Live<Function>::add(&known,
                          std::make_unique<Function>(Function{module, *info, module.code->entry(name)}));
    *function = known;
  });
}

Result hipModuleGetGlobal(void** address, size_t* size, Module* handle, const char* name) {
  return result_of([&] {
    const auto& variables = module_of_current_device(handle).variables;
    expect(variables.contains(name), not_found);
    *address = variables.at(name).start;
    *size = variables.at(name).size;
  });
}

Result hipFuncGetAttribute(int* value, int attribute, Function* handle) {
  return result_of([&] {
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
  return result_of([&] {
    rule(threads > 0, invalid_value, "a block is empty");
    *blocks = blocks_per_unit(function_of_current_device(function), threads, shared);
  });
}

Result hipModuleLaunchKernel(Function* function, unsigned x, unsigned y, unsigned z, unsigned width,
                             unsigned height, unsigned depth, unsigned shared, Stream* stream,
                             void** arguments, void** extra) {
  if (extra) return not_supported;
  const KernelNode launch{{width, height, depth}, nullptr, function, {x, y, z}, arguments, shared};
  return result_of([&] { stream_of_current_device(stream).submit(kernel_node(launch, false)); });
}

Result hipModuleLaunchCooperativeKernel(Function* function, unsigned x, unsigned y, unsigned z,
                                        unsigned width, unsigned height, unsigned depth, unsigned shared,
                                        Stream* stream, void** arguments) {
  const KernelNode launch{{width, height, depth}, nullptr, function, {x, y, z}, arguments, shared};
  // ROCm 6 does not capture a cooperative launch.
  return result_of([&] { kernel_node(launch, true)(stream_of_current_device(stream)); });
}

}  // namespace cp::hip
