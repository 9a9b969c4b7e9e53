// CUDA's calls about modules and launches. The cubin says which names there are, and its PTX what they do.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "frontends/preload/protocol/fatbin_entries.hpp"
#include "modules.hpp"
#include "ptx/program.hpp"
#include "stand_in/kernels.hpp"
#include "support/elf.hpp"
#include "support/files.hpp"
#include "tools/attached_ptx.hpp"

using namespace stand_in;

namespace {

constexpr int default_shared_bytes = 48 << 10;
constexpr unsigned portable_cluster_blocks = 8;

struct Kernel;

// What a CUmodule stands for.
struct Module {
  int device;
  std::set<std::string, std::less<>> symbols;  // That the cubin defines.
  std::string text;                            // All its PTX.
  ptx::Program program;
  std::map<std::string, Kernel*> kernels;
  std::shared_ptr<ModuleUse> use = std::make_shared<ModuleUse>();
};

// What a CUfunction stands for. Its module makes and destroys it.
struct Kernel {
  std::string_view text() const {
    const std::string_view rest =
        std::string_view(module.text).substr(module.text.find(cp::cat(".entry ", name, '(')));
    return rest.substr(0, rest.find("\n}"));
  }
  bool lacks_registers(uint64_t threads) const {
    static const std::string greedy = cp::environment("CUDA_STAND_IN_GREEDY");
    return threads > 1 && !greedy.empty() && text().find(greedy) != std::string::npos;
  }
  int blocks_per_unit(uint64_t threads, size_t dynamic_bytes) const {
    if (lacks_registers(threads)) return 0;
    return stand_in::blocks_per_unit(threads, static_shared_bytes + dynamic_bytes,
                                     shared_bytes_of(module.device));
  }

  Module& module;
  std::string name;
  const ptx::Function& code;
  int static_shared_bytes = static_cast<int>(code.static_shared_bytes());
  std::atomic<int> most_dynamic_bytes = std::max(0, default_shared_bytes - static_shared_bytes);
  std::atomic<bool> large_clusters = false;
};

std::vector<cp::ptx::Module> ptx_of_cubin(std::string_view cubin, Module& module, Call& entry) {
  const cp::Elf file(cp::Bytes(cubin, "the cubin"));
  const Elf64_Ehdr& header = file.header();
  const unsigned architecture =
      (header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags) & 0xff;
  entry.detail = cp::cat("sm_", architecture);
  expect(static_cast<int>(architecture) == architecture_of(entry.device), CUDA_ERROR_NO_BINARY_FOR_GPU);

  std::vector<cp::ptx::Module> sources;
  for (const Elf64_Shdr& section : file.sections()) {
    if (section.sh_type == ptx_section_type)
      sources.push_back({"the cubin's PTX", std::string(file.contents(section).view())});
  }
  if (sources.empty())
    cp::fail(CP_RESULT_ERROR_UNSUPPORTED,
             "no PTX is attached; CUDA_HOME must start with the stand-in's folder");
  for (const cp::Elf::Symbol& symbol : file.symbols(SHT_SYMTAB)) {
    if (symbol.entry.st_shndx != SHN_UNDEF) module.symbols.emplace(symbol.name);
  }
  return sources;
}

// Of PTX text, or of a fatbin that is not compressed.
std::vector<cp::ptx::Module> ptx_in(std::string_view image) {
  const size_t start = image.find(".version ");
  expect(start != image.npos, CUDA_ERROR_INVALID_IMAGE);
  return {{"the PTX", std::string(image.substr(start, image.find('\0', start) - start))}};
}

std::unique_ptr<Module> load(std::string_view image, Call& entry) {
  auto module = std::make_unique<Module>();
  module->device = entry.device;
  const bool is_cubin = image.starts_with(ELFMAG);
  const std::vector<cp::ptx::Module> sources = is_cubin ? ptx_of_cubin(image, *module, entry) : ptx_in(image);
  module->program.load(sources, entry.device);
  for (const cp::ptx::Module& source : sources) module->text += source.text;
  if (!is_cubin) {
    for (const auto& [name, code] : module->program.kernels) module->symbols.insert(name);
    for (const auto& [name, span] : module->program.variables) module->symbols.insert(name);
  }
  for (const auto& [name, code] : module->program.kernels)
    Live<Kernel>::add(&module->kernels[name], std::unique_ptr<Kernel>(new Kernel{*module, name, *code}));
  return module;
}

// The kernel of a handle that a correct caller may have taken for a CUfunction.
const Kernel& probed(CUfunction handle) {
  expect(Live<Kernel>::has(handle), CUDA_ERROR_INVALID_HANDLE);
  return Live<Kernel>::get(handle);
}

// What CUDA_STAND_IN_FASTER and CUDA_STAND_IN_KERNELS ask for when a kernel runs. Empty if neither is set.
std::function<void()> observer(const Kernel& kernel, uint64_t blocks, uint64_t rows) {
  const std::string faster = cp::environment("CUDA_STAND_IN_FASTER");
  const std::string log = cp::environment("CUDA_STAND_IN_KERNELS");
  if (faster.empty() && log.empty()) return {};
  const std::string_view text = kernel.text();
  std::string line = cp::cat(kernel.name, ' ', blocks);
  for (std::string_view statement : cp::split(text, '\n')) {
    statement = cp::trim(statement);
    statement = statement.substr(0, statement.find_first_of(" \t"));
    if (statement.starts_with("ld.global") || statement.starts_with("st.global"))
      line += cp::cat(' ', statement);
  }
  const uint64_t nanoseconds =
      blocks * rows * (!faster.empty() && text.find(faster) != text.npos ? 800 : 1000);
  return [=] {
    simulated_nanoseconds += static_cast<int64_t>(nanoseconds);
    if (!log.empty()) std::ofstream(log, std::ios::app) << line + '\n';
  };
}

Module& module_of(int device, CUmodule handle) {
  Module& module = Live<Module>::get(handle);
  rule(module.device == device, CUDA_ERROR_INVALID_CONTEXT, "the module is not of the current context");
  return module;
}

uint64_t volume(const ptx::Dimensions& size) { return uint64_t{size[0]} * size[1] * size[2]; }

// The adapter leaves these checks to the driver, so a correct caller may meet them.
void require_fit(const Kernel& kernel, const ptx::Grid& grid) {
  constexpr ptx::Dimensions most_blocks{INT32_MAX, UINT16_MAX, UINT16_MAX};
  constexpr ptx::Dimensions widest{most_threads, most_threads, 64};
  for (int axis = 0; axis < 3; ++axis) {
    expect(grid.blocks[axis] - 1 < most_blocks[axis] && grid.threads[axis] - 1 < widest[axis],
           CUDA_ERROR_INVALID_VALUE);
    expect(grid.cluster[axis] && grid.blocks[axis] % grid.cluster[axis] == 0,
           CUDA_ERROR_INVALID_CLUSTER_SIZE);
  }
  expect(volume(grid.threads) <= most_threads &&
             grid.dynamic_shared_bytes <= static_cast<size_t>(kernel.most_dynamic_bytes),
         CUDA_ERROR_INVALID_VALUE);
  expect(!kernel.lacks_registers(volume(grid.threads)),
         grid.cooperative ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE : CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  expect(volume(grid.cluster) <= portable_cluster_blocks * (kernel.large_clusters ? 2 : 1),
         CUDA_ERROR_INVALID_CLUSTER_SIZE);
}

void apply(const CUlaunchAttribute& attribute, ptx::Grid& grid) {
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
    grid.cooperative = attribute.value.cooperative != 0;
  } else if (attribute.id != CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
    const bool clusters = attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    rule(is_hopper(grid.device) &&
             (clusters || attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION),
         CUDA_ERROR_NOT_SUPPORTED, "the device has no such launch attribute");
    const auto& size = attribute.value.clusterDim;
    if (clusters) grid.cluster = {size.x, size.y, size.z};
  }
}

void launch(Call& entry, CUfunction handle, const CUlaunchConfig& config, void** values) {
  Stream& stream = working_stream(config.hStream, entry);
  const KernelNode node(handle, config, values, stream.device, entry.detail);
  submit(stream, entry, node);
}

[[gnu::noinline]] CUresult launch_plainly(CUfunction function, const CUlaunchConfig& config, void** values) {
  return call("cuLaunchKernel", plain, [&](Call& entry) { launch(entry, function, config, values); });
}

}  // namespace

KernelNode::KernelNode(CUfunction handle, const CUlaunchConfig& config, void** given, int device,
                       std::string& detail) {
  CUfunction function = function_for(handle);
  const Kernel& kernel = Live<Kernel>::get(function);
  detail = cp::cat(kernel.name, " grid ", config.gridDimX, " block ", config.blockDimX);
  rule(device == kernel.module.device, CUDA_ERROR_INVALID_HANDLE,
       "the kernel is not of the stream's context");
  const auto arguments = std::make_shared<Arguments>();
  ptx::Grid grid{.kernel = &kernel.code,
                 .blocks = {config.gridDimX, config.gridDimY, config.gridDimZ},
                 .threads = {config.blockDimX, config.blockDimY, config.blockDimZ},
                 .cluster = {1, 1, 1},
                 .static_shared_bytes = kernel.module.program.shared_bytes,
                 .dynamic_shared_bytes = config.sharedMemBytes,
                 .arguments = arguments->data(),
                 .device = device,
                 .reaches_pageable = is_hopper(device)};
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    detail += cp::cat(" attribute ", config.attrs[i].id);
    if (config.attrs[i].id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
      detail +=
          cp::cat(" keeping ", std::lround(100 * config.attrs[i].value.accessPolicyWindow.hitRatio), '%');
    apply(config.attrs[i], grid);
  }
  require_fit(kernel, grid);
  values = std::make_shared<std::vector<void*>>();
  for (const ptx::Place& parameter : kernel.code.parameters) {
    arguments->put(parameter.offset, *given++, parameter.size);
    values->push_back(const_cast<char*>(arguments->data()) + parameter.offset);
  }
  parameters = {function,         config.gridDimX,  config.gridDimY,       config.gridDimZ, config.blockDimX,
                config.blockDimY, config.blockDimZ, config.sharedMemBytes, values->data()};
  run = [blocks = kernel_node({kernel.module.use, arguments, volume(grid.blocks),
                               kernel.blocks_per_unit(volume(grid.threads), config.sharedMemBytes),
                               grid.cooperative,
                               [grid](uint64_t first, uint64_t end) { run_blocks(grid, first, end); }}),
         observe = observer(kernel, volume(grid.blocks), grid.threads[1])](Stream& stream) {
    blocks(stream);
    if (observe) stream.enqueue(observe);
  };
}

bool stand_in::is_time_simulated() {
  static const bool simulated = !cp::environment("CUDA_STAND_IN_FASTER").empty();
  return simulated;
}

std::string_view stand_in::extent_of(const void* image) {
  const char* start = static_cast<const char*>(image);
  // The CUDA runtime wraps a fatbin: a mark, a version and its address.
  if (std::strncmp(start, "\xB1\x43\x62\x46", 4) == 0) start = static_cast<const char* const*>(image)[1];
  if (std::strncmp(start, cp::preload::fatbin_magic.data(), cp::preload::fatbin_magic.size()) == 0) {
    cp::fatbin::Header header{};
    std::memcpy(&header, start, sizeof header);
    return {start, header.header_size + header.entries_size};
  }
  if (std::strncmp(start, ELFMAG, SELFMAG) != 0) return start;
  // One of a cubin's two tables of headers comes last.
  Elf64_Ehdr header;
  std::memcpy(&header, start, sizeof header);
  return {start, std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                          header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr))};
}

CUmodule stand_in::load_module(std::string_view image, Call& entry) {
  CUmodule module = nullptr;
  try {
    Live<Module>::add(&module, load(image, entry));
  } catch (const cp::Error& error) {
    rule(false, CUDA_ERROR_NOT_SUPPORTED, cp::cat("the stand-in cannot run a cubin: ", error.what()));
  }
  return module;
}

CUfunction stand_in::function_in(CUmodule handle, const char* name) {
  const Module& module = Live<Module>::get(handle);
  expect(module.symbols.contains(name) && module.kernels.contains(name), CUDA_ERROR_NOT_FOUND);
  return reinterpret_cast<CUfunction>(module.kernels.at(name));
}

void stand_in::unload_module(CUmodule handle) {
  const Module& module = Live<Module>::get(handle);
  module.use->unload();
  for (const auto& [name, kernel] : module.kernels) Live<Kernel>::take(kernel);
  Live<Module>::take(handle);
}

size_t stand_in_loaded_modules() { return Live<Module>::count(); }

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned option_count, CUjit_option*,
                            void**) {
  return call("cuModuleLoadDataEx", needs_context, [&](Call& entry) {
    rule(option_count == 0, CUDA_ERROR_NOT_SUPPORTED, "the stand-in binds no symbols of a relocatable cubin");
    *module = load_module(extent_of(image), entry);
  });
}
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return cp::is_file(path) ? cuModuleLoadData(module, cp::read_file(path).c_str())
                           : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule handle) {
  return call("cuModuleUnload", needs_context | gives_back | unsafe, [&](Call& entry) {
    module_of(entry.device, handle);
    unload_module(handle);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return call("cuModuleGetFunction", needs_context, [&](Call& entry) {
    module_of(entry.device, handle);
    *function = function_in(handle, name);
  });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return call("cuFuncGetModule", plain,
              [&](Call&) { *module = reinterpret_cast<CUmodule>(&probed(function).module); });
}
CUresult cuFuncGetName(const char** name, CUfunction function) {
  return call("cuFuncGetName", plain, [&](Call&) { *name = probed(function).name.c_str(); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule handle, const char* name) {
  return call("cuModuleGetGlobal", needs_context, [&](Call& entry) {
    const Module& module = module_of(entry.device, handle);
    const auto& variables = module.program.variables;
    expect(module.symbols.contains(name) && variables.contains(name), CUDA_ERROR_NOT_FOUND);
    *address = variables.at(name).start;
    *size = variables.at(name).size;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call("cuFuncGetAttribute", plain, [&](Call&) {
    const std::string& text = Live<Kernel>::get(function).module.text;
    const std::map<CUfunction_attribute, int> values{
        {CU_FUNC_ATTRIBUTE_PTX_VERSION,
         std::stoi(text.substr(text.find("sm_", text.find(".target")) + 3, 4))},
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, most_threads},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, Live<Kernel>::get(function).static_shared_bytes},
        {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 0},
        {CU_FUNC_ATTRIBUTE_NUM_REGS, 32}};
    rule(values.contains(attribute), CUDA_ERROR_INVALID_VALUE, "no such attribute");
    *value = values.at(attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return call("cuFuncSetAttribute", plain, [&](Call&) {
    Kernel& kernel = Live<Kernel>::get(function);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      rule(value <= shared_bytes_of(kernel.module.device) - kernel.static_shared_bytes,
           CUDA_ERROR_INVALID_VALUE, "a kernel is allowed more shared memory than the device has");
      kernel.most_dynamic_bytes = value;
    } else {
      rule(
          attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED && is_hopper(kernel.module.device),
          CUDA_ERROR_INVALID_VALUE, "the device has no such attribute of a kernel");
      kernel.large_clusters = value != 0;
    }
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared) {
  return call("cuOccupancyMaxActiveBlocksPerMultiprocessor", needs_context, [&](Call&) {
    rule(threads > 0, CUDA_ERROR_INVALID_VALUE, "a block is empty");
    *blocks = Live<Kernel>::get(function).blocks_per_unit(threads, shared);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void** values, void**) {
  return idle ? CUDA_SUCCESS
              : launch_plainly(function, {gx, gy, gz, bx, by, bz, shared, stream, nullptr, 0}, values);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** values, void**) {
  return call("cuLaunchKernelEx", plain, [&](Call& entry) { launch(entry, function, *config, values); });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                                   unsigned by, unsigned bz, unsigned shared, CUstream stream,
                                   void** values) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  return call("cuLaunchCooperativeKernel", plain, [&](Call& entry) {
    launch(entry, function, {gx, gy, gz, bx, by, bz, shared, stream, &cooperative, 1}, values);
  });
}
