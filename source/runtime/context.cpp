#include "runtime/context.hpp"

#include "generated/runtime_api.hpp"
#include "runtime/queue/host_function.hpp"
#include "runtime/transfer/transfer_kernels.hpp"
#include "support/api/names.hpp"

namespace cp::runtime {
namespace {

Features common_features(const std::vector<cp_device_handle_t>& devices) {
  const Device& first = selected<Device>(devices[0]);
  Features features = first.features();
  for (const cp_device_handle_t handle : devices) {
    const Device& device = selected<Device>(handle);
    if (device.offline() != first.offline()) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "a context's devices must be all real or all offline, unlike ",
           first.label(), " and ", device.label());
    }
    if (!device.offline()) device.require_peer(first);
    features &= device.features();
  }
  return features;
}

std::vector<std::shared_ptr<Runtime>> open_all(const std::vector<cp_device_handle_t>& devices, void* native) {
  require_outside_host_function();
  Object::end_postponed();
  std::vector<std::shared_ptr<Runtime>> runtimes;
  runtimes.reserve(devices.size());
  for (const cp_device_handle_t device : devices) runtimes.push_back(selected<Device>(device).open(native));
  return runtimes;
}

}  // namespace

Context::Context(const std::vector<cp_device_handle_t>& devices, void* native)
    : Object(common_features(devices)), devices_(devices), runtimes_(open_all(devices, native)) {}

Context::Context(const std::vector<cp_device_handle_t>& devices,
                 std::vector<std::shared_ptr<Runtime>> runtimes)
    : Object(common_features(devices)), devices_(devices), runtimes_(std::move(runtimes)) {}

// Waits first: no queue is left, but an imported one may have been released with work running.
Context::~Context() {
  in_flight_.wait(in_flight_.now());
  in_flight_.collect();
}

void Context::collect() noexcept {
  end_postponed();
  in_flight_.collect();
  memory_.collect();
}

void Context::collect_if_drained() noexcept {
  if ((any_postponed() || in_flight_.has_retired() || memory_.has_pending()) && in_flight_.is_drained())
    collect();
}

TransferBuilds& Context::transfer_builds() {
  const std::scoped_lock lock(mutex_);
  if (!transfer_builds_) transfer_builds_ = std::make_unique<TransferBuilds>(*this);
  return *transfer_builds_;
}

std::string Context::label() const {
  std::vector<std::string> labels;
  labels.reserve(size());
  for (uint32_t index = 0; index < size(); ++index) labels.push_back(device(index).label());
  return cat("the context of ", join(labels));
}

uint32_t Context::index_of(const Device* device) const {
  if (!device) return 0;
  for (uint32_t index = 0; index < size(); ++index) {
    if (&this->device(index) == device) return index;
  }
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, device->label(), " is not in ", label());
}

void Context::refuse_foreign(const char* name) {
  fail(CP_RESULT_ERROR_INVALID_HANDLE, name, " belongs to another context");
}

void api::context_create(uint32_t device_count, const cp_device_handle_t* devices,
                         cp_context_handle_t& context) {
  context = handle_of(*new Context({devices, devices + device_count}, nullptr));
}

void api::context_list_devices(Context& context, uint32_t& count, const cp_device_handle_t*& devices) {
  count = context.size();
  devices = context.devices().data();
}

void api::context_reset_kept_lines(Context& context, Device& device) {
  context.runtime(context.index_of(&device))->reset_kept_lines();
}

void api::context_get_limit(Context& context, Device& device, cp_limit_t limit, uint64_t& value) {
  require_outside_host_function();
  value = context.runtime(context.index_of(&device))->limit(limit);
}

void api::context_set_limit(Context& context, Device& device, cp_limit_t limit, uint64_t value) {
  require_outside_host_function();
  Runtime& runtime = *context.runtime(context.index_of(&device));
  runtime.set_limit(limit, value);
  if (const uint64_t given = runtime.limit(limit); given < value) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, enum_name("cp_limit_t", limit), " is ", given, " on ", device.label(),
         ", and cannot be ", value);
  }
}

void api::context_get_native(Context& context, Device& device, void*& native) {
  native = context.runtime(context.index_of(&device))->native();
}

void api::context_import_native(Device& device, void* native, cp_context_handle_t& context) {
  context = handle_of(*new Context({handle_of(device)}, native));
}

}  // namespace cp::runtime
