// CUDA's calls about devices and contexts.
#include <array>
#include <cstdio>
#include <map>

#include "stand_in/kernels.hpp"
#include "state.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

using namespace stand_in;

namespace {

size_t setting(const char* variable, size_t usual) {
  return cp::parse_number(cp::environment(variable)).value_or(usual);
}

std::array<CUctx_st, most_devices> contexts;

// It has no destructor, since static destructors may call the driver after those of the thread have run.
struct ContextStack {
  std::array<CUcontext, 64> contexts;
  size_t depth;
};
thread_local ContextStack stack;

CUcontext current_context() { return stack.depth ? stack.contexts[stack.depth - 1] : nullptr; }

const std::vector<int>& architectures() {
  static const auto& all = *[] {
    const std::string given = cp::environment("CUDA_STAND_IN_TARGETS");
    const std::string list = given.empty() ? "sm_80,sm_90" : given;
    auto* const numbers = new std::vector<int>;
    for (const std::string_view target : cp::split(list, ','))
      numbers->push_back(std::stoi(std::string(target.substr(3))));
    return numbers;
  }();
  return all;
}

template <class Value>
CUresult give(const char* function, int traits, Value* out,
              const std::function<std::type_identity_t<Value>()>& value) {
  return call(function, traits, [&](Call&) { *out = value(); });
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  const bool hopper = is_hopper(device);
  const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture_of(device) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture_of(device) % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, unit_count},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, shared_bytes_of(device)},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 40 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 30 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 128 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, shared_bytes_of(device) + 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'980'000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'619'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
      {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device + 1},
      {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
      {CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
      {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 1},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, hopper},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, hopper}};
  rule(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, CUDA_ERROR_INVALID_VALUE, "no such attribute");
  expect(values.contains(attribute), CUDA_ERROR_INVALID_VALUE);
  return values.at(attribute);
}

}  // namespace

int stand_in::architecture_of(int device) {
  rule(static_cast<size_t>(device) < architectures().size(), CUDA_ERROR_INVALID_DEVICE, "no such device");
  return architectures()[device];
}

CUcontext stand_in::context_of(int device) { return &contexts.at(device); }
int stand_in::device_of(CUcontext context) { return static_cast<int>(context - contexts.data()); }

int stand_in::current_device() {
  return current_context() && current_context()->references > 0 ? device_of(current_context()) : -1;
}

size_t stand_in::context_references() {
  size_t count = 0;
  for (const CUctx_st& context : contexts) count += context.references;
  return count;
}

CUresult cuInit(unsigned) {
  return call("cuInit", plain, [](Call&) {
    rule(architectures().size() <= most_devices, CUDA_ERROR_INVALID_VALUE,
         "CUDA_STAND_IN_TARGETS is too long");
  });
}
CUresult cuDriverGetVersion(int* version) {
  return give("cuDriverGetVersion", plain, version,
              [] { return static_cast<int>(setting("CUDA_STAND_IN_VERSION", CUDA_VERSION)); });
}
CUresult cuGetErrorName(CUresult, const char** name) {
  *name = "CUDA_ERROR_OF_THE_STAND_IN";
  return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult result, const char** text) {
  *text = result == CUDA_ERROR_ASSERT ? "an assertion failed in a kernel" : "the stand-in refused";
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  return give("cuDeviceGetCount", plain, count, [] { return static_cast<int>(architectures().size()); });
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return give("cuDeviceGet", plain, device, [&] { return ordinal; });
}
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return call("cuDeviceGetName", plain,
              [&](Call&) { std::snprintf(name, size, "stand-in sm_%d", architecture_of(device)); });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return give("cuDeviceGetAttribute", plain, value, [&] { return attribute_of(device, attribute); });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return give("cuDeviceTotalMem", plain, bytes, [] { return device_bytes; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return give("cuDevicePrimaryCtxRetain", plain, context, [&] {
    ++context_of(device)->references;
    return context_of(device);
  });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call("cuDevicePrimaryCtxRelease", gives_back, [&](Call&) {
    rule(context_of(device)->references-- > 0, CUDA_ERROR_INVALID_CONTEXT, "a context is released too often");
  });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned, CUdevice) {
  return call("cuCtxCreate", plain, [&](Call&) {
    stack.contexts.at(stack.depth++) = &Live<CUctx_st>::add(context, std::make_unique<CUctx_st>());
  });
}
CUresult cuCtxDestroy(CUcontext context) {
  return call("cuCtxDestroy", gives_back, [&](Call&) {
    const auto ended = Live<CUctx_st>::take(context);
    if (current_context() == ended.get()) --stack.depth;
  });
}

// These four are not logged, since they surround most other calls.
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current_context();
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  stack.depth -= stack.depth > 0;
  return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return static_cast<CUresult>(result_of([&] {
    rule(context && context->references > 0, CUDA_ERROR_INVALID_CONTEXT,
         "a released context is made current");
    stack.contexts.at(stack.depth++) = context;
  }));
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  return static_cast<CUresult>(result_of([&] {
    rule(stack.depth > 0, CUDA_ERROR_INVALID_CONTEXT, "a context is popped that was not pushed");
    *context = stack.contexts[--stack.depth];
  }));
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return give("cuCtxGetDevice", needs_context, device, current_device);
}
CUresult cuCtxSynchronize() {
  return call("cuCtxSynchronize", needs_context | gives_back, [](Call& entry) {
    require_no_captures("a wait for the device spoils the captures under way");
    wait_for_device(entry.device);
    expect(fault_of(entry.device) == 0, fault_of(entry.device));
  });
}
CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return give("cuCtxGetLimit", needs_context, value, [&] {
    return limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE ? current_context()->persisting_bytes.load()
                                                      : current_context()->limits.at(limit).load();
  });
}
CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return call("cuCtxSetLimit", needs_context, [&](Call& entry) {
    if (limit != CU_LIMIT_PERSISTING_L2_CACHE_SIZE) return current_context()->limits.at(limit).store(value);
    entry.detail = std::to_string(current_context()->persisting_bytes =
                                      std::min(value, setting("CUDA_STAND_IN_PERSISTING", value)));
  });
}
CUresult cuCtxResetPersistingL2Cache() {
  return call("cuCtxResetPersistingL2Cache", needs_context | gives_back, [](Call&) {});
}
