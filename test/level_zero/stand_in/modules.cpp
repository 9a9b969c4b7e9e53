// Modules and kernels, on PoCL.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>

#include "policy/spirv/access.hpp"
#include "stand_in.hpp"
#include "support/library.hpp"
#include "support/once.hpp"
#include "targets/intel/binary.hpp"

namespace stand_in {
namespace {

namespace spirv = cp::policy::spirv;

const cp::Library& opencl() {
  static const auto& library = *new cp::Library("libOpenCL.so.1");
  return library;
}
#define CL(name) CP_FUNCTION(opencl(), cl##name)

void check(cl_int status, const char* what) {
  require(status == CL_SUCCESS, cp::cat("PoCL gave ", status, " when ", what).c_str());
}

struct Processor {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
};

// One build or submission at a time.
std::mutex pocl;

const Processor& processor_of(const Device& device) {
  static const std::array<Processor, 2> processors = [] {
    cl_platform_id platform = nullptr;
    std::array<cl_device_id, 2> ids{};
    check(CL(GetPlatformIDs)(1, &platform, nullptr), "finding its platform");
    check(CL(GetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, ids.size(), ids.data(), nullptr),
          "finding its devices");
    if (!ids[1]) ids[1] = ids[0];  // Intel's runtime for CPUs has one, which then serves two contexts.
    std::array<Processor, 2> made{};
    for (size_t i = 0; i < ids.size(); ++i) {
      cl_context context = CL(CreateContext)(nullptr, 1, &ids[i], nullptr, nullptr, nullptr);
      made[i] = {ids[i], context, CL(CreateCommandQueueWithProperties)(context, ids[i], nullptr, nullptr)};
    }
    return made;
  }();
  return processors[device.index];
}

struct Argument {
  enum class Kind { value, pointer, shared } kind;
  size_t size;
  std::string bytes;
  bool set = false;

  void* address() const {
    void* pointer = nullptr;
    std::memcpy(&pointer, bytes.data(), sizeof pointer);
    return pointer;
  }
};

struct Launch {
  std::string kernel;
  std::vector<Argument> arguments;
  std::array<size_t, 3> block{};
  std::array<size_t, 3> offset{};
};

class Module {
 public:
  Module(const Device& device, std::string_view bytes)
      : device(device), code(bytes, "the module"), index(code), portable_(make_portable(bytes)) {}
  ~Module() {
    require(users == 0, "a module is destroyed before its kernels, or while one runs");
    const std::scoped_lock lock(pocl);
    if (program_) CL(ReleaseProgram)(program_);
  }

  void run(const Launch& launch, const std::array<size_t, 3>& grid) {
    std::unique_lock lock(pocl);
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = CL(CreateKernel)(program(), launch.kernel.c_str(), &status);
    check(status, "making a kernel");
    for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
      const Argument& argument = launch.arguments[i];
      check(argument.kind == Argument::Kind::pointer
                ? CL(SetKernelArgSVMPointer)(kernel, i, argument.address())
                : CL(SetKernelArg)(kernel, i, argument.size,
                                   argument.bytes.empty() ? nullptr : argument.bytes.data()),
            "setting an argument");
    }
    const std::array threads{grid[0] * launch.block[0], grid[1] * launch.block[1], grid[2] * launch.block[2]};
    cl_event end = nullptr;
    check(CL(EnqueueNDRangeKernel)(processor_of(device).queue, kernel, 3, launch.offset.data(),
                                   threads.data(), launch.block.data(), 0, nullptr, &end),
          "launching");
    lock.unlock();
    check(CL(WaitForEvents)(1, &end), "running a kernel");
    CL(ReleaseEvent)(end);
    CL(ReleaseKernel)(kernel);
  }

  ze_result_t find_variable(std::string_view symbol, size_t& size, void*& address) {
    const auto found = std::ranges::find(portable_.variables, symbol, &Portable::Variable::symbol);
    if (found == portable_.variables.end()) return ZE_RESULT_ERROR_INVALID_GLOBAL_NAME;
    located_.run([&] {
      addresses_.resize(portable_.variables.size());
      void** const table = addresses_.data();
      run({address_kernel,
           {{Argument::Kind::pointer, sizeof table, {reinterpret_cast<const char*>(&table), sizeof table}}},
           {1, 1, 1}},
          {1, 1, 1});
    });
    size = found->size;
    address = addresses_[found - portable_.variables.begin()];
    return success;
  }

  const Device& device;
  const spirv::Module code;
  const spirv::Index index;
  std::atomic<int> users = 0;

 private:
  // Built when it is first needed, since many tests never run what they load.
  cl_program program() {
    if (program_) return program_;
    const Processor& processor = processor_of(device);
    cl_int status = CL_SUCCESS;
    program_ =
        CL(CreateProgramWithIL)(processor.context, portable_.module.data(), portable_.module.size(), &status);
    check(status, "reading SPIR-V");
    status = CL(BuildProgram)(program_, 1, &processor.device, "-cl-std=CL3.0", nullptr, nullptr);
    std::string log(1 << 16, '\0');
    CL(GetProgramBuildInfo)(program_, processor.device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(),
                            nullptr);
    require(status == CL_SUCCESS, ("PoCL cannot build a module: " + log).c_str());
    return program_;
  }

  Portable portable_;
  cl_program program_ = nullptr;
  cp::Once located_;
  std::vector<void*> addresses_;
};

// Counts a kernel, or a launch that has not ended.
struct Use {
  explicit Use(Module& used) : module(used) { ++module.users; }
  Use(const Use& other) : Use(other.module) {}
  ~Use() { --module.users; }
  Module& module;
};

struct Kernel {
  Use use;
  spirv::Id function;
  Launch next;
};

Argument argument_for(const spirv::Index& index, const spirv::Instruction& parameter) {
  const spirv::Instruction& type = index[parameter.type];
  if (index.is_by_value(parameter.result)) return {Argument::Kind::value, index.layout(type.at(1)).size};
  if (type.op != spv::OpTypePointer) return {Argument::Kind::value, index.layout(parameter.type).size};
  return {type.at(0) == spv::StorageClassWorkgroup ? Argument::Kind::shared : Argument::Kind::pointer,
          sizeof(void*)};
}

// The bytes of the shared variables that a function and its callees name.
uint32_t static_shared_bytes(const spirv::Index& index, spirv::Id function) {
  uint32_t bytes = 0;
  std::vector<spirv::Id> seen{function};
  for (size_t next = 0; next < seen.size(); ++next) {
    const spirv::Instruction& found = index[seen[next]];
    if (found.op == spv::OpVariable) bytes += index.layout(index[found.type].at(1)).size;
    const auto visit = [&](const spirv::Instruction& user) {
      for (const spirv::Id id : spirv::ids_of(index, user)) {
        const spirv::Instruction& used = index[id];
        const bool shared = used.op == spv::OpVariable && used.at(0) == spv::StorageClassWorkgroup;
        if ((shared || used.op == spv::OpFunction) && !std::ranges::count(seen, id)) seen.push_back(id);
      }
    };
    if (found.op == spv::OpFunction) std::ranges::for_each(index.function(found.result).body, visit);
  }
  return bytes;
}

}  // namespace

std::function<void()> launch_of(ze_kernel_handle_t handle, const Device& device, ze_group_count_t grid) {
  const Kernel& kernel = object<Kernel>(handle);
  require(&kernel.use.module.device == &device, "a kernel is launched on another device's list");
  require(kernel.next.block[0] && std::ranges::all_of(kernel.next.arguments, &Argument::set),
          "a kernel lacks an argument or its group size");
  for (const Argument& argument : kernel.next.arguments) {
    if (argument.kind == Argument::Kind::pointer) require_reach(device, argument.address(), 0);
  }
  return [kernel, grid] {
    kernel.use.module.run(kernel.next, {grid.groupCountX, grid.groupCountY, grid.groupCountZ});
  };
}

}  // namespace stand_in

using namespace stand_in;

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t, ze_module_dditable_t* table) {
  table->pfnCreate = [](ze_context_handle_t, ze_device_handle_t device, const ze_module_desc_t* desc,
                        ze_module_handle_t* module, ze_module_build_log_handle_t* log) {
    require(desc->format == ZE_MODULE_FORMAT_NATIVE, "the stand-in takes only native binaries");
    if (log) *log = nullptr;
    try {
      const std::string_view binary(reinterpret_cast<const char*>(desc->pInputModule), desc->inputSize);
      return hand_out(module, new Module(object<Device>(device), cp::intel::spirv_of(binary, "the binary")));
    } catch (const cp::Error&) {
      return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
    }
  };
  table->pfnDestroy = destroy<Module>;
  table->pfnGetGlobalPointer = [](ze_module_handle_t module, const char* symbol, size_t* size,
                                  void** address) {
    return object<Module>(module).find_variable(symbol, *size, *address);
  };
  return success;
}

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t, ze_kernel_dditable_t* table) {
  table->pfnCreate = [](ze_module_handle_t handle, const ze_kernel_desc_t* desc, ze_kernel_handle_t* kernel) {
    auto& module = object<Module>(handle);
    const auto found =
        std::ranges::find(module.index.kernels(), desc->pKernelName, &spirv::EntryPoint::symbol);
    if (found == module.index.kernels().end()) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    Launch launch{found->symbol};
    for (const spirv::Instruction& parameter : module.index.function(found->function).parameters)
      launch.arguments.push_back(argument_for(module.index, parameter));
    return hand_out(kernel, new Kernel{Use(module), found->function, std::move(launch)});
  };
  table->pfnDestroy = destroy<Kernel>;
  table->pfnGetProperties = [](ze_kernel_handle_t handle, ze_kernel_properties_t* properties) {
    const Kernel& kernel = object<Kernel>(handle);
    const Module& module = kernel.use.module;
    *properties = {.stype = properties->stype,
                   .maxSubgroupSize = 32,
                   .maxNumSubgroups = 32,
                   .localMemSize = static_shared_bytes(module.index, kernel.function)};
    for (const spirv::Instruction& mode : module.code.globals) {
      if (mode.op != spv::OpExecutionMode || mode.at(0) != kernel.function ||
          mode.at(1) != spv::ExecutionModeLocalSize)
        continue;
      properties->requiredGroupSizeX = mode.at(2);
      properties->requiredGroupSizeY = mode.at(3);
      properties->requiredGroupSizeZ = mode.at(4);
    }
    return success;
  };
  table->pfnSetArgumentValue = [](ze_kernel_handle_t kernel, uint32_t index, size_t size, const void* value) {
    std::vector<Argument>& arguments = object<Kernel>(kernel).next.arguments;
    if (index >= arguments.size()) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
    Argument& argument = arguments[index];
    // As in Intel's driver, a null pointer is given as no value.
    const void* const null = nullptr;
    if (argument.kind == Argument::Kind::pointer) {
      if (value && std::memcmp(value, &null, sizeof null) == 0) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
      if (!value) value = &null;
    }
    if (argument.kind == Argument::Kind::shared ? value || !size : !value || size != argument.size)
      return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    argument = {argument.kind, size, value ? std::string(static_cast<const char*>(value), size) : "", true};
    return success;
  };
  table->pfnSetGroupSize = [](ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    object<Kernel>(kernel).next.block = {x, y, z};
    return success;
  };
  table->pfnSetIndirectAccess = [](ze_kernel_handle_t, ze_kernel_indirect_access_flags_t) { return success; };
  // PoCL does not promise to run two groups at once.
  table->pfnSuggestMaxCooperativeGroupCount = [](ze_kernel_handle_t, uint32_t* count) {
    *count = 1;
    return success;
  };
  return success;
}

ze_result_t zeGetKernelExpProcAddrTable(ze_api_version_t, ze_kernel_exp_dditable_t* table) {
  table->pfnSetGlobalOffsetExp = [](ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    object<Kernel>(kernel).next.offset = {x, y, z};
    return success;
  };
  return success;
}
