#include "driver.hpp"

#include "host_copy.hpp"
#include "policy/syntax/names.hpp"
#include "runtime/queue/captured_graph.hpp"
#include "support/library.hpp"

namespace cp::gpu {

hip::Api api;

namespace {

cp_result_t code_of(Result result) {
  switch (result) {
    case hip::out_of_memory:
      return CP_RESULT_ERROR_OUT_OF_MEMORY;
    case hip::invalid_value:
    case hip::already_registered:
      return CP_RESULT_ERROR_INVALID_ARGUMENT;
    case hip::not_supported:
      return CP_RESULT_ERROR_UNSUPPORTED;
    case hip::invalid_image:
    case hip::no_binary_for_gpu:
    case hip::invalid_kernel_file:
      return CP_RESULT_ERROR_INVALID_IMAGE;
    case hip::invalid_configuration:
    case hip::launch_out_of_resources:
    case hip::cooperative_too_large:
      return CP_RESULT_ERROR_INVALID_LAUNCH;
    case hip::illegal_address:
    case hip::assertion_failed:
    case hip::launch_failure:
    case hip::launch_timed_out:
    case hip::uncorrectable:
      return CP_RESULT_ERROR_DEVICE_FAULT;
    default:
      return CP_RESULT_ERROR_DRIVER;
  }
}

int location_of(const Device* device) { return device ? device->handle() : hip::host_location; }

// A capture only records a copy, so there HIP's own does not wait.
bool would_wait(DriverStream stream, const void* to, const void* from) {
  return is_host_copy(to, from) && !is_being_captured(stream);
}

}  // namespace

void load_driver(const std::string& library) {
  const Library runtime(library);
#define CP_BIND(member, symbol, ...) runtime.bind(api.member, #symbol);
  CP_HIP_FUNCTIONS(CP_BIND)
  runtime.bind(api.error_name, "hipGetErrorName");
  runtime.bind(api.error_text, "hipGetErrorString");
}

void raise(Result result, std::string_view doing) {
  fail(code_of(result), doing, " failed: ", api.error_text(result), " (", api.error_name(result), ", ",
       result, ')');
}

DriverContext::DriverContext(const Device& device, void* native) : device_(device) {
  // HIP counts no references to it.
  check(api.primary_context(&context_, device.handle()), "asking for a device's context");
  if (native && native != context_)
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the native context is not the hipCtx_t of ", device.label());
}

void DriverContext::require_stream(DriverStream stream) const {
  // hipStreamGetDevice, among others, takes this constant for an address.
  if (constexpr uintptr_t legacy = 1; reinterpret_cast<uintptr_t>(stream) == legacy)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "hipStreamLegacy cannot be imported; NULL is the same stream");
  int owner = 0;
  check(api.stream_device(stream, &owner), "asking for a stream's device");
  if (owner != device_.handle())
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the native stream is of HIP's device ", owner, ", not of ",
         device_.label());
}

// The devices advertise no other attribute.
Result DriverContext::launch_with_attributes(DriverStream stream, DriverFunction function,
                                             const cp_launch_desc_t& desc) {
  if (stream && is_being_captured(stream)) {
    fail(CP_RESULT_ERROR_UNSUPPORTED,
         "the stream is being captured, and ROCm 6 would run a cooperative launch instead of recording it");
  }
  return api.launch_cooperative(function, desc.grid.x, desc.grid.y, desc.grid.z, desc.block.x, desc.block.y,
                                desc.block.z, desc.shared_bytes, stream, const_cast<void**>(desc.arguments));
}

Current::Current(int device) {
  runtime::require_outside_host_function();
  errors_.emplace();
  int current = device;
  check_release(api.get_device(&current), "asking for the current device");
  if (current != device) {
    check(api.set_device(device), "making a device current");
    earlier_ = current;
  }
  api.exchange_capture_mode(&mode_);
}

Current::~Current() {
  if (mode_ != capture_relaxed) api.exchange_capture_mode(&mode_);
  if (earlier_) api.set_device(*earlier_);
}

bool is_being_captured(DriverStream stream) {
  int status = hip::not_capturing;
  const Result result = api.capture_status(stream, &status);
  if (result == hip::capture_implicit) return true;
  check_release(result, "asking whether a stream is captured");
  return status != hip::not_capturing;
}

uint64_t capture_id(DriverStream stream) {
  int status = hip::not_capturing;
  unsigned long long id = 0;
  return stream && api.capture_info(stream, &status, &id) == success && status != hip::not_capturing ? id : 0;
}

runtime::CapturedGraph& Captures::graph_of(DriverStream /*stream*/) {
  static auto& all = *new runtime::CapturedGraph;
  return all;
}

hip::PointerAttributes attributes_of(const void* pointer) {
  hip::PointerAttributes attributes{};
  check(api.pointer_attributes(&attributes, pointer), "asking about a pointer");
  return attributes;
}

// Without HMM in the kernel's driver, registered memory has another address on the device.
void* address_for_kernels(void* pointer) {
  if (attributes_of(pointer).type == hip::host_memory)
    check(api.host_alias(&pointer, pointer, 0), "asking for the device's address of host memory");
  return pointer;
}

// Ordinary memory is coarse-grained: another device sees its changes, atomic ones too, only between kernels.
Result allocate_on_device(DevicePointer* address, size_t size, cp_access_flags_t policy) {
  if (policy & CP_ACCESS_BYPASS_L2) return api.device_alloc_as(address, size, hip::uncached);
  if (policy & CP_ACCESS_VOLATILE) return api.device_alloc_as(address, size, hip::fine_grained);
  return api.device_alloc(address, size);
}

cp_memory_info_t describe_pointer(const void* pointer) {
  const hip::PointerAttributes attributes = attributes_of(pointer);
  if (attributes.type == hip::unregistered_memory) return {CP_MEMORY_KIND_PAGEABLE};
  cp_memory_info_t info{attributes.is_managed                 ? CP_MEMORY_KIND_MANAGED
                        : attributes.type == hip::host_memory ? CP_MEMORY_KIND_PINNED
                                                              : CP_MEMORY_KIND_DEVICE};
  if (info.kind == CP_MEMORY_KIND_DEVICE) info.device = Device::with_ordinal(attributes.device);
  // The first call gives no base for registered memory, and the second has a size of only 32 bits.
  check(api.address_range(&info.base, &info.size, device_pointer(pointer)), "asking about a pointer");
  if (!info.base)
    check(api.pointer_attribute(&info.base, hip::range_start, device_pointer(pointer)),
          "asking about a pointer");
  return info;
}

Result advise_range(const void* pointer, size_t size, Advice advice, const Device* location) {
  return api.advise(pointer, size, advice, location_of(location));
}

Result prefetch_range(DriverStream stream, const void* pointer, size_t size, const Device* location) {
  return api.prefetch(pointer, size, location_of(location), stream);
}

Result copy_1d(DriverStream stream, char* to, const char* from, size_t size) {
  if (!would_wait(stream, to, from)) return api.copy(to, from, size, stream);
  return enqueue_host_copy(stream, {to, size, size, 1}, {const_cast<char*>(from), size, size, 1});
}

Result copy_2d(DriverStream stream, const runtime::Rows& to, const runtime::Rows& from) {
  if (would_wait(stream, to.start, from.start)) return enqueue_host_copy(stream, to, from);
  return api.copy_2d(to.start, to.pitch, from.start, from.pitch, to.width, to.height, hip::any_direction,
                     stream);
}

DriverModule load_module(const build::Artifact& artifact, const std::map<std::string, void*>& /*addresses*/) {
  DriverModule module = nullptr;
  if (const Result result = api.module_load(&module, artifact.binary.data()); result != success)
    raise(result, cat("loading a code object for ", artifact.target));
  return module;
}

void raise_launch(Result result, const std::string& symbol, const cp_launch_desc_t& desc) {
  const std::string name = policy::display_name(symbol);
  if (const uint64_t threads = uint64_t{desc.grid.x} * desc.block.x; threads > UINT32_MAX) {
    fail(CP_RESULT_ERROR_INVALID_LAUNCH, "'", name, "' has a grid of ", threads,
         " threads in x; AMD's GPUs take fewer than 2^32 in one dimension");
  }
  raise(result, cat("launching '", name, "'"));
}

}  // namespace cp::gpu
