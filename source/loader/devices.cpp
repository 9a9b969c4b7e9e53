// The devices of all adapters, and the calls that take devices without a context.
#include <algorithm>

#include "generated/loader_api.hpp"
#include "loader/adapters.hpp"
#include "loader/deployed_policies.hpp"
#include "support/files.hpp"

namespace cp::loader {
namespace {

using Devices = std::vector<cp_device_handle_t>;

Devices named_devices(Adapters& adapters) {
  const Selection& selection = *adapters.selection;
  Devices devices;
  for (const Selection::Term& term : selection.wanted()) {
    Adapter& adapter = adapters.named(term.adapter);
    if (adapter.start(selection).state == CP_ADAPTER_STATE_NOT_SELECTED) continue;
    if (const auto& failure = adapter.failure()) {
      fail(failure->code(), "CP_ADAPTER names ", term.adapter, ", but ", failure->what());
    }
    const Devices& own = adapter.devices();
    for (size_t i = 0; i < (term.devices.empty() ? own.size() : term.devices.size()); ++i) {
      const uint32_t index = term.devices.empty() ? i : term.devices[i];
      if (index >= own.size()) {
        fail(CP_RESULT_ERROR_NOT_FOUND, "CP_ADAPTER names ", term.adapter, ':', index,
             ", but that adapter has ", own.size(), " device(s), numbered from 0");
      }
      if (selection.selects(term.adapter, index) && !std::ranges::count(devices, own[index])) {
        devices.push_back(own[index]);
      }
    }
  }
  if (devices.empty())
    fail(CP_RESULT_ERROR_NOT_FOUND, "CP_ADAPTER=", environment("CP_ADAPTER"), " selects no device");
  return devices;
}

Devices default_devices(Adapters& adapters) {
  std::vector<std::pair<uint64_t, cp_device_handle_t>> ranked;
  std::vector<std::string> reasons;
  for (Adapter& adapter : adapters.all) {
    const cp_adapter_info_t info = adapter.start(*adapters.selection);
    reasons.push_back(cat(info.name, ": ", *info.reason ? info.reason : "CP_ADAPTER excludes its devices"));
    if (info.state == CP_ADAPTER_STATE_FAILED) {
      log(CP_LOG_LEVEL_WARNING, cat("going on without the adapter ", reasons.back()).c_str());
    }
    for (uint32_t i = 0; i < info.device_count; ++i) {
      uint64_t type = 0;
      check(routes.DeviceGetProperty(info.devices[i], CP_DEVICE_PROPERTY_TYPE, &type));
      ranked.emplace_back(adapter.name() == "host" ? UINT64_MAX : type, info.devices[i]);
    }
  }
  if (ranked.empty()) {
    fail(CP_RESULT_ERROR_NOT_FOUND, "there is no device: ",
         reasons.empty() ? "no adapter is beside the loader or on CP_ADAPTER_PATH" : join(reasons, "; "));
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  Devices devices;
  for (const auto& [rank, device] : ranked) devices.push_back(device);
  return devices;
}

}  // namespace

void api::list_devices(uint32_t& count, const cp_device_handle_t*& devices) {
  const ForkHazard hazard;
  Adapters& adapters = Adapters::get();
  static const Devices& selected = *new Devices(
      adapters.selection->wanted().empty() ? default_devices(adapters) : named_devices(adapters));
  count = selected.size();
  devices = selected.data();
}

void api::get_offline_device(const char* target, cp_device_handle_t& device) {
  Adapters& adapters = Adapters::get();
  std::vector<std::string> answers;
  for (Adapter& adapter : adapters.all) {
    try {
      if (!adapters.selection->selects(adapter.name()))
        fail(CP_RESULT_ERROR_NOT_FOUND, "CP_ADAPTER leaves it out");
      const auto get = adapter.load().get_offline_device;
      if (!get) continue;
      const cp_result_t result = get(target, &device);
      if (result == CP_RESULT_SUCCESS) return;
      check(result);
    } catch (const Error& error) {
      // An adapter that knows the target, but cannot serve it, has the last word.
      if (error.code() != CP_RESULT_ERROR_NOT_FOUND && !adapter.failure()) throw;
      answers.push_back(cat(adapter.name(), ": ", error.what()));
    }
  }
  fail(CP_RESULT_ERROR_NOT_FOUND, "no adapter knows the target '", target, "'\n  ", join(answers, "\n  "));
}

void api::device_has_feature(cp_device_handle_t device, cp_feature_t feature, bool& present) {
  if (tables_of(device).declared & bit(feature))
    check(table_of(device).DeviceHasFeature(device, feature, &present));
}

void api::device_get_policies(cp_device_handle_t device, cp_policy_site_t site, cp_access_flags_t& loads,
                              cp_access_flags_t& stores) {
  const cp_feature_t feature = site == CP_POLICY_SITE_ALLOCATION ? CP_FEATURE_ALLOCATION_POLICIES
                               : site == CP_POLICY_SITE_TRANSFER ? CP_FEATURE_TRANSFER_POLICIES
                                                                 : CP_FEATURE_OPERAND_POLICIES;
  if (tables_of(device).declared & bit(feature))
    check(table_of(device).DeviceGetPolicies(device, site, &loads, &stores));
}

void api::context_create(uint32_t device_count, const cp_device_handle_t* devices,
                         cp_context_handle_t& context) {
  if (device_count == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "a context needs at least one device");
  const Tables& tables = tables_of(devices[0]);
  for (uint32_t i = 1; i < device_count; ++i) {
    if (&tables_of(devices[i]) != &tables) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "a context's devices must be of one adapter, but devices[0] is ",
           tables.name, "'s and devices[", i, "] is ", tables_of(devices[i]).name, "'s");
    }
    if (std::find(devices, devices + i, devices[i]) != devices + i) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "devices[", i, "] is in the list twice");
    }
  }
  note_devices({devices, device_count});
  check(tables.routed.ContextCreate(device_count, devices, &context));
}

}  // namespace cp::loader
