// Modules and launches. A cubin is read here on its own, and not with the adapter's reader.
#include <elf.h>

#include <cstring>

#include "state.hpp"

using namespace stand_in;

struct CUmod_st {
  CUcontext context;
  std::map<std::string, CUfunc_st> functions;
  std::map<std::string, std::vector<char>> globals;
};

namespace {

std::atomic<size_t> loaded_modules = 0;

template <class Visit>
void for_symbols(const char* image, Visit visit) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const auto* sections = reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff);
  for (const Elf64_Shdr* section = sections; section < sections + header.e_shnum; ++section) {
    if (section->sh_type != SHT_SYMTAB) continue;
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(image + section->sh_offset);
    for (size_t i = 0; i < section->sh_size / sizeof(Elf64_Sym); ++i) {
      visit(symbols[i], image + sections[section->sh_link].sh_offset + symbols[i].st_name);
    }
  }
}

CUresult launch(Call& record, CUfunction function, const CUlaunchConfig& config) {
  record.detail = function->name + " grid " + std::to_string(config.gridDimX) + " block " +
                  std::to_string(config.blockDimX);
  for (unsigned i = 0; i < config.numAttrs; ++i)
    record.detail += " attribute " + std::to_string(config.attrs[i].id);
  if (!context_of(config.hStream)) return CUDA_ERROR_INVALID_CONTEXT;
  if (context_of(config.hStream) != function->context) return CUDA_ERROR_INVALID_HANDLE;
  const unsigned threads = config.blockDimX * config.blockDimY * config.blockDimZ;
  if (threads == 0 || threads > 1024 || static_cast<int>(config.sharedMemBytes) > function->shared_limit)
    return CUDA_ERROR_INVALID_VALUE;
  return enqueue(config.hStream, record, [] {});
}

[[gnu::noinline]] CUresult launch_plainly(CUfunction function, const CUlaunchConfig& config) {
  return call("cuLaunchKernel", plain, [&](Call& record) { return launch(record, function, config); });
}

}  // namespace

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options,
                            void** values) {
  return call("cuModuleLoadDataEx", needs_context, [&](Call& record) {
    const auto& header = *static_cast<const Elf64_Ehdr*>(image);
    if (std::memcmp(image, ELFMAG, SELFMAG) != 0) return CUDA_ERROR_INVALID_IMAGE;
    const int architecture =
        (header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags) & 0xff;
    record.detail = "sm_" + std::to_string(architecture);
    if (architecture != architectures.at(current_context()->device)) return CUDA_ERROR_NO_BINARY_FOR_GPU;

    std::map<CUjit_option, void*> given;
    for (unsigned i = 0; i < count; ++i) given[options[i]] = values[i];
    std::set<std::string> bound;
    for (size_t i = 0; i < reinterpret_cast<size_t>(given[CU_JIT_GLOBAL_SYMBOL_COUNT]); ++i) {
      const std::string name = static_cast<const char**>(given[CU_JIT_GLOBAL_SYMBOL_NAMES])[i];
      bound.insert(name);
      record.detail += " " + name + "=" +
                       std::to_string(static_cast<uintptr_t*>(given[CU_JIT_GLOBAL_SYMBOL_ADDRESSES])[i]);
    }
    bool unresolved = !bound.empty() && header.e_type != ET_REL;
    CUmod_st loaded{current_context(), {}, {}};
    for_symbols(static_cast<const char*>(image), [&](const Elf64_Sym& symbol, const char* name) {
      if (symbol.st_shndx == SHN_UNDEF) {
        unresolved |= (symbol.st_other & 0x20) && !bound.contains(name);
      } else if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
        loaded.functions[name] = {loaded.context, name};
      } else {
        loaded.globals[name].resize(symbol.st_size);
      }
    });
    loaded_modules += !unresolved;
    return unresolved ? CUDA_ERROR_NOT_FOUND : create(module, std::move(loaded));
  });
}

size_t stand_in_loaded_modules() { return loaded_modules; }

CUresult cuModuleUnload(CUmodule module) {
  return call("cuModuleUnload", needs_context | gives_back | unsafe, [&](Call&) {
    --loaded_modules;
    return module->context == current_context() ? destroy(module) : CUDA_ERROR_INVALID_CONTEXT;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call("cuModuleGetFunction", needs_context, [&](Call&) {
    if (!module->functions.contains(name)) return CUDA_ERROR_NOT_FOUND;
    *function = &module->functions[name];
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return call("cuModuleGetGlobal", needs_context, [&](Call&) {
    if (!module->globals.contains(name)) return CUDA_ERROR_NOT_FOUND;
    *address = reinterpret_cast<CUdeviceptr>(module->globals[name].data());
    *size = module->globals[name].size();
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction) {
  return call("cuFuncGetAttribute", plain, [&](Call&) {
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return call("cuFuncSetAttribute", plain, [&](Call&) {
    const int most = shared_bytes.at(function->context->device);
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      return function->context->device == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }
    function->shared_limit = value;
    return value <= most ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t) {
  return call("cuOccupancyMaxActiveBlocksPerMultiprocessor", needs_context, [&](Call&) {
    *blocks = 2048 / threads;
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void**, void**) {
  return idle ? CUDA_SUCCESS : launch_plainly(function, {gx, gy, gz, bx, by, bz, shared, stream, nullptr, 0});
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void**, void**) {
  return call("cuLaunchKernelEx", plain, [&](Call& record) { return launch(record, function, *config); });
}
