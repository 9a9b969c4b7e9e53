#include <tuple>

#include "opencl/command_buffers.hpp"
#include "opencl/heap.hpp"
#include "relay.hpp"

// OpenCL has no status for a lost device. The third is that of a wait for a command that failed.
faults::Relay faults::relay{{CL_OUT_OF_RESOURCES, ", -5)"},
                            {CL_OUT_OF_HOST_MEMORY, ", -6)"},
                            {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, ", -14)"}};

namespace {

using namespace cp::opencl;
using faults::relay;

template <const char* name, class Function>
struct Call;

template <const char* name, class Result, class... Arguments>
struct Call<name, Result (*)(Arguments...)> {
  using Last = std::tuple_element_t<sizeof...(Arguments) - 1, std::tuple<Arguments...>>;
  static inline void* extension = nullptr;

  static Result call(Arguments... arguments) {
    static const auto real =
        reinterpret_cast<Result (*)(Arguments...)>(extension ? extension : dlsym(relay.driver, name));
    const Last last = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
    if constexpr (std::is_void_v<Result>) {
      relay.intercept(name, [&] { return real(arguments...), CL_SUCCESS; });
    } else if constexpr (std::is_same_v<Last, cl_int*>) {  // It returns an object, and its status there.
      Result made = nullptr;
      *last = relay.intercept(name, [&] { return made = real(arguments...), *last; });
      return made;
    } else if constexpr (std::is_pointer_v<Result>) {  // clSVMAlloc, which has no status.
      Result made = nullptr;
      relay.intercept(name, [&] { return (made = real(arguments...)) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY; });
      return made;
    } else {
      const bool makes_event = std::is_same_v<Last, cl_event*> && last;
      return relay.intercept(makes_event ? "clEnqueue, to Create an event" : name,
                             [&] { return real(arguments...); });
    }
  }
};

// clang-format off
#define CP_EXTENSIONS(X)                                                                                       \
  X(Usm::allocate_host, clHostMemAllocINTEL) X(Usm::allocate_device, clDeviceMemAllocINTEL)                    \
  X(Usm::allocate_shared, clSharedMemAllocINTEL) X(Usm::free, clMemFreeINTEL)                                  \
  X(Usm::get_info, clGetMemAllocInfoINTEL) X(Usm::set_argument, clSetKernelArgMemPointerINTEL)                 \
  X(Usm::fill, clEnqueueMemFillINTEL) X(Usm::copy, clEnqueueMemcpyINTEL)                                       \
  X(CommandBuffers::create, clCreateCommandBufferKHR) X(CommandBuffers::finalize, clFinalizeCommandBufferKHR)  \
  X(CommandBuffers::release, clReleaseCommandBufferKHR) X(CommandBuffers::enqueue, clEnqueueCommandBufferKHR)  \
  X(CommandBuffers::launch, clCommandNDRangeKernelKHR) X(CommandBuffers::copy, clCommandSVMMemcpyKHR)          \
  X(CommandBuffers::fill, clCommandSVMMemFillKHR)
// clang-format on

#define CP_NAME(member, symbol) constexpr char name_of_##symbol[] = #symbol;
CP_EXTENSIONS(CP_NAME)

using FindExtension = decltype(Api::clGetExtensionFunctionAddressForPlatform);

template <const char* name, class Function>
struct Core : Call<name, Function> {};

template <const char* name>
struct Core<name, FindExtension> {
  static void* call(cl_platform_id platform, const char* wanted) {
    void* const found = reinterpret_cast<FindExtension>(dlsym(relay.driver, name))(platform, wanted);
#define CP_WRAP(member, symbol)                               \
  if (found && std::string_view(wanted) == #symbol) {         \
    using Wrapper = Call<name_of_##symbol, decltype(member)>; \
    Wrapper::extension = found;                               \
    return reinterpret_cast<void*>(Wrapper::call);            \
  }
    CP_EXTENSIONS(CP_WRAP)
    return found;
  }
};

}  // namespace

#define CP_RELAY_CL(name) CP_RELAY_WITH(Core, name, #name)
CP_OPENCL_FUNCTIONS(CP_RELAY_CL)
