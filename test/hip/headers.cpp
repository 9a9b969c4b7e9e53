// Compiling this holds libcp's own declarations of HIP, hiprtc and comgr to AMD's headers: each part that is
// on the include path. docs/hip.md has the command.
#include <cstddef>
#include <type_traits>

#include "hip/api.hpp"
#include "targets/amd/helper/rocm.hpp"

namespace {

// Whether a caller that passes `Ours` serves a function that takes `Theirs`.
template <class Ours, class Theirs>
constexpr bool passes_as();

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool calls_as(OurResult (* /*ours*/)(Ours...), TheirResult (* /*theirs*/)(Theirs...)) {
  return passes_as<OurResult, TheirResult>() && (passes_as<Ours, Theirs>() && ...);
}

template <class Type>
constexpr size_t size_of() {
  if constexpr (requires { sizeof(Type); }) {
    return sizeof(Type);
  } else {
    return 0;
  }
}

template <class Ours, class Theirs>
constexpr bool passes_as() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Pointee = std::remove_pointer_t<Ours>;
    if constexpr (std::is_function_v<Pointee>) {
      return calls_as(Ours{}, Theirs{});
    } else {
      return passes_as<Pointee, std::remove_pointer_t<Theirs>>();
    }
  } else {
    return std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> && size_of<Ours>() == size_of<Theirs>() &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

static_assert(passes_as<int (*)(unsigned*), int (*)(int*)>() &&
              !passes_as<int (*)(size_t*), int (*)(int*)>());

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CP_SAME_CALL(member, symbol, ...) \
  static_assert(passes_as<int (*)(__VA_ARGS__), decltype(c_function(::symbol))>(), #symbol);
// NOLINTEND(bugprone-macro-parentheses)

// Of C++ overloads, this picks the one that is no template.
template <class Function>
Function* c_function(Function* function);

}  // namespace

#if __has_include(<hip/hip_version.h>)
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <hip/hip_version.h>
#endif

#if HIP_VERSION_MAJOR >= 6
#include <hip/hip_runtime_api.h>

namespace cp::hip {

#define CP_SAME_VALUE(name, theirs, value) static_assert((name) == static_cast<int>(theirs), #theirs);
CP_HIP_CONSTANTS(CP_SAME_VALUE)
CP_HIP_FUNCTIONS(CP_SAME_CALL)
static_assert(passes_as<decltype(Api::error_name), decltype(&hipGetErrorName)>());
static_assert(passes_as<decltype(Api::error_text), decltype(&hipGetErrorString)>());

static_assert(offsetof(Properties, name) == offsetof(hipDeviceProp_tR0600, name));
static_assert(offsetof(Properties, architecture) == offsetof(hipDeviceProp_tR0600, gcnArchName));
static_assert(offsetof(PointerAttributes, type) == offsetof(hipPointerAttribute_t, type));
static_assert(offsetof(PointerAttributes, device) == offsetof(hipPointerAttribute_t, device));
static_assert(offsetof(PointerAttributes, is_managed) == offsetof(hipPointerAttribute_t, isManaged));

#define CP_SAME_FIELD(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs));
CP_SAME_FIELD(KernelNode, block, hipKernelNodeParams, blockDim)
CP_SAME_FIELD(KernelNode, function, hipKernelNodeParams, func)
CP_SAME_FIELD(KernelNode, grid, hipKernelNodeParams, gridDim)
CP_SAME_FIELD(KernelNode, arguments, hipKernelNodeParams, kernelParams)
CP_SAME_FIELD(KernelNode, shared_bytes, hipKernelNodeParams, sharedMemBytes)
CP_SAME_FIELD(HostNode, data, hipHostNodeParams, userData)
CP_SAME_FIELD(FillNode, start, hipMemsetParams, dst)
CP_SAME_FIELD(FillNode, word_size, hipMemsetParams, elementSize)
CP_SAME_FIELD(FillNode, height, hipMemsetParams, height)
CP_SAME_FIELD(FillNode, word, hipMemsetParams, value)
CP_SAME_FIELD(FillNode, width, hipMemsetParams, width)
CP_SAME_FIELD(CopyNode, from.start, hipMemcpy3DParms, srcPtr.ptr)
CP_SAME_FIELD(CopyNode, from.pitch, hipMemcpy3DParms, srcPtr.pitch)
CP_SAME_FIELD(CopyNode, from.height, hipMemcpy3DParms, srcPtr.ysize)
CP_SAME_FIELD(CopyNode, to.start, hipMemcpy3DParms, dstPtr.ptr)
CP_SAME_FIELD(CopyNode, extent, hipMemcpy3DParms, extent)
CP_SAME_FIELD(CopyNode, direction, hipMemcpy3DParms, kind)

}  // namespace cp::hip

#if __has_include(<hip/hiprtc.h>)
#include <hip/hiprtc.h>
CP_HIPRTC_FUNCTIONS(CP_SAME_CALL)
#endif
#endif

#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>

namespace cp::rocm {

CP_COMGR_FUNCTIONS(CP_SAME_CALL)
static_assert(passes_as<decltype(ComgrApi::version), decltype(&amd_comgr_get_version)>());
static_assert(int{source_data} == AMD_COMGR_DATA_KIND_SOURCE && int{log_data} == AMD_COMGR_DATA_KIND_LOG &&
              int{bitcode_data} == AMD_COMGR_DATA_KIND_BC &&
              int{relocatable_data} == AMD_COMGR_DATA_KIND_RELOCATABLE &&
              int{executable_data} == AMD_COMGR_DATA_KIND_EXECUTABLE);
constexpr Actions actions = actions_of(AMD_COMGR_INTERFACE_VERSION_MAJOR);
static_assert(actions.link_bitcode == AMD_COMGR_ACTION_LINK_BC_TO_BC &&
              actions.to_relocatable == AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE &&
              actions.to_assembly == AMD_COMGR_ACTION_CODEGEN_BC_TO_ASSEMBLY &&
              actions.to_executable == AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE &&
              actions.add_libraries == AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC &&
              actions.ir_language == AMD_COMGR_LANGUAGE_LLVM_IR);

}  // namespace cp::rocm
#endif
