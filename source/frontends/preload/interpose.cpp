// Puts the hooks between a program and the driver. A program gets a function in one of three ways: it links
// the driver, and then finds this library's export first; it calls dlsym; or it calls cuGetProcAddress, as
// the CUDA runtime does. The driver's private tables are left alone.
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

#include "frontends/preload/ask.hpp"
#include "frontends/preload/exports.hpp"
#include "frontends/preload/hooks.hpp"
#include "frontends/preload/launches.hpp"

namespace cp::preload {
namespace {

using namespace hooks;

CUresult look_up(const Call& call, const char* name, void** found, int version, cuuint64_t flags);
CUresult look_up_v2(const Call& call, const char* name, void** found, int version, cuuint64_t flags,
                    void* status);

// The driver's name, its number of parameters, and the hook. ALSO_PER_THREAD ones have a twin that ends in
// _ptsz.
#define CP_HOOKS(ONLY, ALSO_PER_THREAD)                                   \
  ONLY(cuGetProcAddress, 4, look_up)                                      \
  ONLY(cuGetProcAddress_v2, 5, look_up_v2)                                \
  ONLY(cuModuleLoad, 2, load_module_file)                                 \
  ONLY(cuModuleLoadData, 2, load_module)                                  \
  ONLY(cuModuleLoadFatBinary, 2, load_module)                             \
  ONLY(cuModuleLoadDataEx, 5, load_module_ex)                             \
  ONLY(cuLibraryLoadData, 8, load_library)                                \
  ONLY(cuLibraryLoadFromFile, 8, load_library_file)                       \
  ONLY(cuLibraryGetModule, 2, get_library_module)                         \
  ONLY(cuKernelGetFunction, 2, get_kernel_function)                       \
  ONLY(cuModuleUnload, 1, unload)                                         \
  ONLY(cuLibraryUnload, 1, unload)                                        \
  ONLY(cuFuncSetAttribute, 3, set_function_attribute)                     \
  ONLY(cuFuncSetCacheConfig, 2, set_function_config)                      \
  ONLY(cuKernelSetAttribute, 4, set_kernel_attribute)                     \
  ONLY(cuKernelSetCacheConfig, 3, set_kernel_config)                      \
  ONLY(cuFuncGetAttribute, 3, get_function_attribute)                     \
  ONLY(cuKernelGetAttribute, 4, get_kernel_attribute)                     \
  ALSO_PER_THREAD(cuLaunchKernel, 11, launch)                             \
  ALSO_PER_THREAD(cuLaunchCooperativeKernel, 10, launch_cooperative)      \
  ALSO_PER_THREAD(cuLaunchKernelEx, 4, launch_ex)                         \
  ONLY(cuCtxDestroy, 1, destroy_context)                                  \
  ONLY(cuCtxDestroy_v2, 1, destroy_context)                               \
  ONLY(cuDevicePrimaryCtxRelease, 1, release_context)                     \
  ONLY(cuDevicePrimaryCtxRelease_v2, 1, release_context)                  \
  ONLY(cuDevicePrimaryCtxReset, 1, release_context)                       \
  ONLY(cuDevicePrimaryCtxReset_v2, 1, release_context)                    \
  ONLY(cuGraphAddKernelNode, 5, add_node<NodeV1>)                         \
  ONLY(cuGraphAddKernelNode_v2, 5, add_node<NodeV2>)                      \
  ONLY(cuGraphAddNode, 5, add_node<AnyNode>)                              \
  ONLY(cuGraphAddNode_v2, 6, add_node_with_edges)                         \
  ONLY(cuGraphKernelNodeGetParams, 2, get_node<NodeV1>)                   \
  ONLY(cuGraphKernelNodeGetParams_v2, 2, get_node<NodeV2>)                \
  ONLY(cuGraphKernelNodeSetParams, 2, set_node<NodeV1>)                   \
  ONLY(cuGraphKernelNodeSetParams_v2, 2, set_node<NodeV2>)                \
  ONLY(cuGraphNodeSetParams, 2, set_node<AnyNode>)                        \
  ONLY(cuGraphExecKernelNodeSetParams, 3, set_executable_node<NodeV1>)    \
  ONLY(cuGraphExecKernelNodeSetParams_v2, 3, set_executable_node<NodeV2>) \
  ONLY(cuGraphExecNodeSetParams, 3, set_executable_node<AnyNode>)         \
  ONLY(cuGraphInstantiate, 5, instantiate_with_log)                       \
  ONLY(cuGraphInstantiate_v2, 5, instantiate_with_log)                    \
  ONLY(cuGraphInstantiateWithFlags, 3, instantiate)                       \
  ALSO_PER_THREAD(cuGraphInstantiateWithParams, 3, instantiate)           \
  ONLY(cuGraphExecUpdate, 4, update_executable_v1)                        \
  ONLY(cuGraphExecUpdate_v2, 3, update_executable)                        \
  ALSO_PER_THREAD(cuGraphLaunch, 2, launch_graph)                         \
  ONLY(cuGraphExecDestroy, 1, destroy_executable)                         \
  ONLY(cuGraphDestroy, 1, destroy_graph)                                  \
  ONLY(cuGraphDestroyNode, 1, destroy_node)

// cuGetProcAddress takes a name with no suffix. From these versions on it means a function with other
// parameters.
struct Successor {
  std::string_view name;
  int since;
  std::string_view successor;
};
constexpr Successor successors[] = {
    {"cuGetProcAddress", 12000, "cuGetProcAddress_v2"},
    {"cuGraphAddKernelNode", 12000, "cuGraphAddKernelNode_v2"},
    {"cuGraphAddNode", 12030, "cuGraphAddNode_v2"},
    {"cuGraphKernelNodeGetParams", 12000, "cuGraphKernelNodeGetParams_v2"},
    {"cuGraphKernelNodeSetParams", 12000, "cuGraphKernelNodeSetParams_v2"},
    {"cuGraphExecKernelNodeSetParams", 12000, "cuGraphExecKernelNodeSetParams_v2"},
    {"cuGraphExecUpdate", 12000, "cuGraphExecUpdate_v2"}};

constexpr std::string_view per_thread_suffix = "_ptsz";

// One name has several addresses: for each kind of default stream, for each version, and for each way to ask.
// So a hook has several entry points, each of which passes calls on to one address.
constexpr size_t entry_count = 12;

constinit std::mutex entries_mutex;

template <auto hook>
struct Entries;

template <class... Parameters, CUresult (*hook)(const Call&, Parameters...)>
struct Entries<hook> {
  template <size_t index>
  using Parameter = std::tuple_element_t<index, std::tuple<Parameters...>>;

  // The entry point that stands for `function`.
  static void* wrap(void* function, bool per_thread) {
    static constexpr auto entries = []<size_t... index>(std::index_sequence<index...>) {
      return std::array{&enter<index>...};
    }(std::make_index_sequence<entry_count>());
    const std::scoped_lock lock(entries_mutex);
    for (size_t index = 0; index < entry_count; ++index) {
      Call& target = targets[index];
      if (!target.function) target = {function, per_thread};
      if (target.function == function && target.per_thread == per_thread)
        return reinterpret_cast<void*>(entries[index]);
    }
    stop("the program has too many different addresses for one of the driver's functions");
  }

 private:
  template <size_t index>
  static CUresult enter(Parameters... parameters) {
    return hook({targets[index].function, targets[index].per_thread, __builtin_return_address(0)},
                parameters...);
  }

  static constinit inline std::array<Call, entry_count> targets{};
};

struct Hook {
  std::string_view name;
  void* (*wrap)(void* function, bool per_thread);
};
#define CP_ROW(name, count, hook) {#name, Entries<&(hook)>::wrap},
constexpr Hook all_hooks[] = {CP_HOOKS(CP_ROW, CP_ROW)};

const Hook* find_hook(std::string_view name) {
  if (!name.starts_with("cu")) return nullptr;
  if (name.ends_with(per_thread_suffix)) name.remove_suffix(per_thread_suffix.size());
  const Hook* const found = std::ranges::find(all_hooks, name, &Hook::name);
  return found == std::end(all_hooks) ? nullptr : found;
}

extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];  // The linker defines them.

CUresult wrap_found(CUresult result, std::string_view name, void** found, int version, cuuint64_t flags) {
  if (result != CUDA_SUCCESS || !*found || is_ours(*found)) return result;
  for (const Successor& row : successors)
    if (row.name == name && version >= row.since) name = row.successor;
  if (const Hook* hook = find_hook(name))
    *found = hook->wrap(*found, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  return result;
}

CUresult look_up(const Call& call, const char* name, void** found, int version, cuuint64_t flags) {
  return wrap_found(call(name, found, version, flags), name ? name : "", found, version, flags);
}

CUresult look_up_v2(const Call& call, const char* name, void** found, int version, cuuint64_t flags,
                    void* status) {
  return wrap_found(call(name, found, version, flags, status), name ? name : "", found, version, flags);
}

[[gnu::noinline]] void* hooked_symbol(const Hook& hook, void* library, const char* name) noexcept {
  void* const found = real_dlsym()(library, name);
  // Our export must not make a program believe that there is a driver.
  if (is_ours(found)) return driver_library() ? found : real_dlsym()(RTLD_NEXT, name);
  return found ? hook.wrap(found, std::string_view(name).ends_with(per_thread_suffix)) : nullptr;
}

// The function that the program would have called without our export. RTLD_NEXT does not find it if only a
// plug-in, such as a Python module, links the driver.
void* hidden_function(const char* name) {
  void* const next = real_dlsym()(RTLD_NEXT, name);
  return next ? next : driver_function(name);
}

}  // namespace

bool is_exported(std::string_view name) { return find_hook(name); }
bool is_ours(const void* address) { return address >= __ehdr_start && address < __etext; }

#define CP_LIST_1(F, hook) F(hook, 0)
#define CP_LIST_2(F, hook) CP_LIST_1(F, hook), F(hook, 1)
#define CP_LIST_3(F, hook) CP_LIST_2(F, hook), F(hook, 2)
#define CP_LIST_4(F, hook) CP_LIST_3(F, hook), F(hook, 3)
#define CP_LIST_5(F, hook) CP_LIST_4(F, hook), F(hook, 4)
#define CP_LIST_6(F, hook) CP_LIST_5(F, hook), F(hook, 5)
#define CP_LIST_8(F, hook) CP_LIST_6(F, hook), F(hook, 6), F(hook, 7)
#define CP_LIST_10(F, hook) CP_LIST_8(F, hook), F(hook, 8), F(hook, 9)
#define CP_LIST_11(F, hook) CP_LIST_10(F, hook), F(hook, 10)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define CP_PARAMETER(hook, index) Entries<&hook>::Parameter<index> parameter##index
#define CP_ARGUMENT(hook, index) parameter##index
// The exported symbol only jumps to the function, since cuda.h declares most of these names, or defines them
// as others. It has no size, which namesakes.cpp relies on.
#ifdef __aarch64__
#define CP_JUMP "bti c; b "
#else
#define CP_JUMP "endbr64; jmp "
#endif
#define CP_DEFINE(function, symbol, per_thread, count, hook)                                            \
  __asm__(".pushsection .text; .balign 16; .globl " symbol "; .type " symbol ", %function; " symbol     \
          ": " CP_JUMP #function "; .popsection");                                                      \
  extern "C" [[gnu::used]] CUresult function(CP_LIST_##count(CP_PARAMETER, hook)) {                     \
    static void* const hidden = hidden_function(symbol);                                                \
    return hook({hidden, per_thread, __builtin_return_address(0)}, CP_LIST_##count(CP_ARGUMENT, hook)); \
  }
#define CP_EXPORT(name, count, hook) CP_DEFINE(export_##name, #name, false, count, hook)
#define CP_EXPORT_BOTH(name, count, hook)             \
  CP_DEFINE(export_##name, #name, false, count, hook) \
  CP_DEFINE(export_##name##_ptsz, #name "_ptsz", true, count, hook)
// NOLINTEND(bugprone-macro-parentheses)
CP_HOOKS(CP_EXPORT, CP_EXPORT_BOTH)

}  // namespace cp::preload

// What RTLD_NEXT and RTLD_DEFAULT mean depends on who calls, which the C library tells by the return address.
// So the last call here must be a jump.
extern "C" [[gnu::visibility("default")]] void* dlsym(void* library, const char* name) noexcept {
  using namespace cp::preload;
  if (const Hook* hook = library == RTLD_NEXT ? nullptr : find_hook(name))
    return hooked_symbol(*hook, library, name);
  return real_dlsym()(library, name);
}
