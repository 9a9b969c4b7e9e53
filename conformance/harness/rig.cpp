#include "harness/rig.hpp"

#include <algorithm>

#include "harness/fault_handler.hpp"
#include "harness/table.hpp"

namespace conformance {
namespace {

Devices found_devices;
Context shared_context;
std::vector<Queue> shared_queues;

// Whether a test that needs the feature can show it at work. The tests of peer access also pass where no
// device reaches another, but there they only go through a device's own memory, or through the host.
bool can_show(cp_feature_t feature) {
  if (feature != CP_FEATURE_PEER_ACCESS) return true;
  for (cp_device_handle_t from : devices()) {
    for (cp_device_handle_t to : devices()) {
      cp_peer_info_t info{};
      must(cpContextGetPeerInfo(context(), from, to, &info));
      if (from != to && info.accessible) return true;
    }
  }
  return false;
}

void keep_intels_fault_handler() {
  if (!found_devices.empty() && text(CP_DEVICE_STRING_ADAPTER) == "level_zero")
    keep_fault_handler(cp::Device(device()));
}

}  // namespace

void find_devices() {
  uint32_t count = 0;
  const cp_device_handle_t* all = nullptr;
  must(cpListDevices(&count, &all));
  for (uint32_t i = 0; i < count; ++i) {
    if (text(CP_DEVICE_STRING_ADAPTER, all[i]) == text(CP_DEVICE_STRING_ADAPTER, all[0])) {
      found_devices.push_back(all[i]);
    }
  }
  keep_intels_fault_handler();
}

void release_rig() {
  shared_queues.clear();
  shared_context.reset();
}

const Devices& devices() { return found_devices; }
cp_device_handle_t device(size_t index) { return found_devices.at(index); }

cp_context_handle_t context() {
  if (!shared_context) shared_context = make_context(devices());
  return shared_context;
}

cp_queue_handle_t queue(size_t index) {
  while (shared_queues.size() <= index) {
    shared_queues.push_back(make_queue(context(), device(shared_queues.size())));
  }
  return shared_queues[index];
}

void wait_for_queues() noexcept {
  for (const Queue& shared : shared_queues) cpQueueWait(shared);
}

cp_device_handle_t offline_device() {
  cp_device_handle_t found = nullptr;
  const cp_result_t result = cpGetOfflineDevice(text(CP_DEVICE_STRING_TARGET).c_str(), &found);
  if (result == CP_RESULT_ERROR_NOT_FOUND) return nullptr;
  must(result);
  return text(CP_DEVICE_STRING_ADAPTER, found) == text(CP_DEVICE_STRING_ADAPTER) ? found : nullptr;
}

Context make_context(const Devices& list) {
  Context made;
  ok(cpContextCreate(list.size(), list.data(), made.out()));
  return made;
}

Queue make_queue(cp_context_handle_t owner, cp_device_handle_t on) {
  const cp_queue_desc_t desc{.device = on};
  Queue made;
  ok(cpQueueCreate(owner, on ? &desc : nullptr, made.out()));
  return made;
}

Event record(cp_queue_handle_t on, cp_event_flags_t flags) {
  Event made;
  ok(cpEnqueueRecordEvent(on, flags, made.out()));
  return made;
}

uint64_t property(cp_device_property_t which, cp_device_handle_t of) {
  uint64_t value = 0;
  must(cpDeviceGetProperty(of, which, &value));
  return value;
}

std::string text(cp_device_string_t which, cp_device_handle_t of) {
  const char* value = nullptr;
  must(cpDeviceGetString(of, which, &value));
  return value;
}

std::string label(cp_device_handle_t of) {
  return text(CP_DEVICE_STRING_ADAPTER, of) + ':' + std::to_string(property(CP_DEVICE_PROPERTY_INDEX, of));
}

std::vector<cp_feature_t> all_features() {
  std::vector<cp_feature_t> all;
  while (!enum_name("cp_feature_t", all.size()).empty()) all.push_back(static_cast<cp_feature_t>(all.size()));
  return all;
}

bool has(cp_feature_t feature, cp_device_handle_t of) {
  bool present = false;
  must(cpDeviceHasFeature(of, feature, &present));
  return present;
}

bool has(cp_feature_t feature) {
  return std::ranges::all_of(devices(), [&](cp_device_handle_t one) { return has(feature, one); });
}

bool builds(cp_format_t format, cp_device_handle_t of) {
  return (property(CP_DEVICE_PROPERTY_FORMATS, of) >> format) & 1;
}

Need::Need(cp_feature_t feature) : met_(has(feature)), what_(table::row(feature)), feature_(feature) {}

Need several(size_t device_count) {
  return {devices().size() >= device_count, std::to_string(device_count) + " devices"};
}

Need source() { return {builds(CP_FORMAT_SOURCE), "a compiler for source"}; }
Need offline() { return {offline_device() != nullptr, "an offline device"}; }

bool all_met(const std::vector<Need>& needs) {
  const auto unmet = std::ranges::find(needs, false, &Need::met_);
  if (unmet != needs.end()) {
    table::not_run(unmet->what_);
    return false;
  }
  for (const Need& need : needs) {
    if (need.feature_ != CP_FEATURE_FORCE_32_BITS && can_show(need.feature_)) table::evidence_for(need.what_);
  }
  keep_intels_fault_handler();
  return true;
}

}  // namespace conformance
