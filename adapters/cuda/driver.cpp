#include "driver.hpp"

#include <vector>

#include "runtime/queue/captured_graph.hpp"
#include "support/library.hpp"
#include "targets/nvidia/cubin.hpp"

namespace cp::gpu {

Api api;

namespace {

cp_result_t code_of(Result result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return CP_RESULT_ERROR_OUT_OF_MEMORY;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
      return CP_RESULT_ERROR_INVALID_ARGUMENT;
    case CUDA_ERROR_NOT_SUPPORTED:
      return CP_RESULT_ERROR_UNSUPPORTED;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_SOURCE:
      return CP_RESULT_ERROR_INVALID_IMAGE;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
      return CP_RESULT_ERROR_DEVICE_FAULT;
    default:
      return CP_RESULT_ERROR_DRIVER;
  }
}

CUmemLocation location_of(const Device* device) {
  CUmemLocation location{};
  location.type = device ? CU_MEM_LOCATION_TYPE_DEVICE : CU_MEM_LOCATION_TYPE_HOST;
  location.id = device ? device->handle() : 0;
  return location;
}

}  // namespace

void load_driver() {
  const Library library("libcuda.so.1");
#define CP_TEXT(symbol) #symbol
#define CP_BIND(member, symbol) library.bind(api.member, CP_TEXT(symbol));
  CP_CUDA_FUNCTIONS(CP_BIND)
  library.bind(api.event_elapsed, "cuEventElapsedTime");
  library.bind(api.capture_info, "cuStreamGetCaptureInfo_v2");
}

void raise(Result result, std::string_view doing) {
  const char* name = nullptr;
  const char* text = nullptr;
  api.error_name(result, &name);
  api.error_text(result, &text);
  fail(code_of(result), doing, " failed: ", text ? text : "unknown error", " (", name ? name : "CUresult",
       ", ", result, ')');
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check(api.device_attribute(&value, attribute, device), "asking about a device");
  return value;
}

DriverContext::DriverContext(const Device& device, void* native)
    : device_(device), context_(static_cast<CUcontext>(native)), primary_(!native) {
  if (primary_) {
    check(api.primary_retain(&context_, device.handle()), "retaining the primary context");
    return;
  }
  const Current current(context_);
  CUdevice owner = 0;
  check(api.context_device(&owner), "asking for a context's device");
  if (owner != device.handle()) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the native context is of CUdevice ", owner, ", not of ",
         device.label());
  }
}

DriverContext::~DriverContext() {
  runtime::finish("giving back the cache that was set aside", [&] {
    if (!original_set_aside_) return;
    const Current current(context_);
    check_release(api.context_reset_persisting(), "resetting persisting lines");
    check_release(api.context_set_limit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, *original_set_aside_),
                  "setting a limit");
  });
  runtime::finish("releasing a context", [&] {
    if (primary_) check_release(api.primary_release(device_.handle()), "releasing the primary context");
  });
}

void DriverContext::reset_kept_lines() const {
  const Current current(context_);
  check(api.context_reset_persisting(), "resetting persisting lines");
}

void DriverContext::require_stream(DriverStream stream) const {
  CUcontext owner = nullptr;
  check(api.stream_context(stream, &owner), "asking for a stream's context");
  if (owner != context_) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the native stream is of another CUcontext than ", device_.label(),
         "'s here; import that with cpContextImportNative");
  }
}

Current::Current(CUcontext context) {
  runtime::require_outside_host_function();
  if (CUcontext current = nullptr; api.context_current(&current) != success || current != context) {
    const Result result = api.context_push(context);
    check_release(result, "making a context current");
    pushed_ = result == success;
  }
  api.exchange_capture_mode(&mode_);
}

Current::~Current() {
  if (mode_ != capture_relaxed) api.exchange_capture_mode(&mode_);
  CUcontext popped = nullptr;
  if (pushed_) api.context_pop(&popped);
}

bool is_being_captured(DriverStream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const Result result = api.capture_status(stream, &status);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
  check_release(result, "asking whether a stream is captured");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

uint64_t capture_id(DriverStream stream) {
  CUstreamCaptureStatus status{};
  cuuint64_t id = 0;
  const Result result = api.capture_info(stream, &status, &id, nullptr, nullptr, nullptr);
  return result == success && status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? id : 0;
}

// The driver destroys a user object after the graph, all its executables and all their launches.
runtime::CapturedGraph& Captures::graph_of(DriverStream stream) {
  CUstreamCaptureStatus status{};
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  check(api.capture_info(stream, &status, &id, &graph, nullptr, nullptr), "asking about a capture");
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    fail(CP_RESULT_ERROR_DRIVER, "the capture of the queue's stream has ended, or was invalidated");
  if (graph_ && id == id_) return *graph_;

  auto made = runtime::Ref<runtime::CapturedGraph>::make();
  CUuserObject object = nullptr;
  check(api.user_object_create(&object, &*made, runtime::CapturedGraph::on_destroyed, 1,
                               CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
        "creating a user object");
  runtime::CapturedGraph& attached = made.detach();
  const Result result = api.graph_retain_object(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  if (result != success) api.user_object_release(object, 1);
  check(result, "attaching a user object to a captured graph");
  id_ = id;
  return *(graph_ = &attached);
}

cp_memory_info_t describe_pointer(const void* pointer) {
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  CUdeviceptr base = 0;
  size_t size = 0;
  std::array attributes = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                           CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                           CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, attributes.size()> values = {&type, &managed, &ordinal, &base, &size};
  check(api.pointer_attributes(attributes.size(), attributes.data(), values.data(), device_pointer(pointer)),
        "asking about a pointer");
  if (type == 0) return {CP_MEMORY_KIND_PAGEABLE};
  cp_memory_info_t info{managed ? CP_MEMORY_KIND_MANAGED : CP_MEMORY_KIND_PINNED, nullptr,
                        reinterpret_cast<void*>(base), size};
  if (!managed && type != CU_MEMORYTYPE_HOST) {
    info.kind = CP_MEMORY_KIND_DEVICE;
    info.device = Device::with_ordinal(ordinal);
  }
  return info;
}

Result advise_range(const void* pointer, size_t size, Advice advice, const Device* location) {
  return api.advise(device_pointer(pointer), size, advice, location_of(location));
}

Result prefetch_range(DriverStream stream, const void* pointer, size_t size, const Device* location) {
  return api.prefetch(device_pointer(pointer), size, location_of(location), 0, stream);
}

Result copy_2d(DriverStream stream, const runtime::Rows& to, const runtime::Rows& from) {
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = device_pointer(from.start);
  copy.srcPitch = from.pitch;
  copy.dstDevice = device_pointer(to.start);
  copy.dstPitch = to.pitch;
  copy.WidthInBytes = to.width;
  copy.Height = to.height;
  return api.copy_2d(&copy, stream);
}

cp_mechanism_t binding_of(const build::Artifact& artifact) {
  return nvidia::is_relocatable(artifact.binary) ? CP_MECHANISM_RELOCATION : CP_MECHANISM_POINTER_SLOT;
}

DriverModule load_module(const build::Artifact& artifact, const std::map<std::string, void*>& addresses) {
  std::vector<const char*> names;
  std::vector<void*> places;
  for (const auto& [name, address] : addresses) {
    names.push_back(name.c_str());
    places.push_back(address);
  }
  std::array options = {CU_JIT_GLOBAL_SYMBOL_NAMES, CU_JIT_GLOBAL_SYMBOL_ADDRESSES,
                        CU_JIT_GLOBAL_SYMBOL_COUNT};
  std::array<void*, options.size()> values = {names.data(), places.data(),
                                              reinterpret_cast<void*>(names.size())};
  CUmodule module = nullptr;
  const Result result = api.module_load(&module, artifact.binary.data(), names.empty() ? 0 : options.size(),
                                        options.data(), values.data());
  if (result != success) raise(result, cat("loading a binary for ", artifact.target));
  return module;
}

}  // namespace cp::gpu
