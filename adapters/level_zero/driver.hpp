// The Level Zero loader's functions, bound at run time, and their errors.
#pragma once

#include <level_zero/ze_api.h>

#include <memory>
#include <string_view>
#include <vector>

namespace cp::level_zero {

// clang-format off
#define CP_LEVEL_ZERO_FUNCTIONS(F)                                                                          \
  F(Init) F(DriverGet) F(DriverGetApiVersion) F(DriverGetProperties) F(DriverGetExtensionProperties)        \
  F(DeviceGet) F(DeviceGetProperties) F(DeviceGetComputeProperties) F(DeviceGetMemoryProperties)            \
  F(DeviceGetMemoryAccessProperties) F(DeviceGetCacheProperties) F(DeviceGetCommandQueueGroupProperties)    \
  F(DeviceCanAccessPeer) F(ContextCreate) F(ContextMakeMemoryResident)                                      \
  F(MemAllocDevice) F(MemAllocHost) F(MemAllocShared) F(MemFree) F(MemGetAllocProperties)                   \
  F(MemGetAddressRange) F(DeviceGetP2PProperties) F(DeviceGetExternalMemoryProperties)                      \
  F(DeviceGetModuleProperties)                                                                              \
  F(MemOpenIpcHandle) F(MemCloseIpcHandle)                                                                  \
  F(EventPoolCreate) F(EventPoolDestroy) F(EventCreate) F(EventDestroy) F(EventHostSignal)                  \
  F(EventHostSynchronize) F(EventHostReset) F(EventQueryStatus) F(EventQueryKernelTimestamp)                \
  F(CommandListCreateImmediate) F(CommandListDestroy) F(CommandListAppendBarrier)                           \
  F(CommandListAppendWaitOnEvents) F(CommandListAppendMemoryCopy) F(CommandListAppendMemoryCopyRegion)      \
  F(CommandListAppendMemoryFill) F(CommandListAppendMemoryPrefetch) F(CommandListAppendMemAdvise)           \
  F(CommandListAppendLaunchKernel) F(CommandListAppendLaunchCooperativeKernel)                              \
  F(CommandListCreate) F(CommandListClose) F(CommandQueueCreate) F(CommandQueueDestroy)                     \
  F(CommandQueueExecuteCommandLists) F(CommandQueueSynchronize)                                             \
  F(ModuleCreate) F(ModuleDestroy) F(ModuleBuildLogGetString) F(ModuleBuildLogDestroy)                      \
  F(ModuleGetGlobalPointer)                                                                                 \
  F(KernelCreate) F(KernelDestroy) F(KernelGetProperties) F(KernelSetArgumentValue) F(KernelSetGroupSize)   \
  F(KernelSetIndirectAccess) F(KernelSetGlobalOffsetExp) F(KernelSuggestMaxCooperativeGroupCount)
// clang-format on

struct Api {
#define CP_DECLARE(name) decltype(&ze##name) name;  // NOLINT(bugprone-macro-parentheses)
  CP_LEVEL_ZERO_FUNCTIONS(CP_DECLARE)
#undef CP_DECLARE
};
extern Api ze;

// Fails with UNAVAILABLE if the loader is not installed.
void load_driver();

[[noreturn, gnu::cold]] void raise(ze_result_t result, std::string_view what);

inline void check(ze_result_t result, std::string_view what) {
  if (result != ZE_RESULT_SUCCESS) [[unlikely]]
    raise(result, what);
}

// For destructors: it only logs.
void log_failure(ze_result_t result, const char* what) noexcept;

// Takes over one of the driver's allocations. It frees it at once if it fails.
std::shared_ptr<char> own_memory(ze_context_handle_t context, void* allocation);

template <auto destroy>
struct Destroyer {
  void operator()(auto* handle) const { log_failure((ze.*destroy)(handle), "destroying a driver's object"); }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

// Asks for the count and then for the items, each of which starts as `blank`.
template <class Item, class Query, class... Owner>
std::vector<Item> list_of(const Item& blank, std::string_view what, Query query, Owner... owner) {
  uint32_t count = 0;
  check(query(owner..., &count, nullptr), what);
  std::vector<Item> items(count, blank);
  if (count) check(query(owner..., &count, items.data()), what);
  return items;
}

}  // namespace cp::level_zero
