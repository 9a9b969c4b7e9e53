#include "loader/adapters.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>

#include "generated/loader_api.hpp"
#include "loader/image.hpp"
#include "support/api/arguments.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp::loader {
namespace {

std::vector<std::string> adapter_folders() {
  const std::string setting = environment("CP_ADAPTER_PATH");
  for (const std::string_view folder : split(setting, ':')) {
    if (!folder.empty() && !folder.starts_with('/')) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "CP_ADAPTER_PATH has the relative folder '", folder,
           "'; give an absolute path, since libraries are never loaded from the current folder");
    }
  }
  std::vector<std::string> folders = search_path("CP_ADAPTER_PATH");
  folders.push_back(own_folder());
  return folders;
}

std::unique_ptr<Adapters> discover() {
  constexpr std::string_view prefix = "libcp_adapter_";
  constexpr std::string_view suffix = ".so";
  std::map<std::string, std::string> paths;  // The first folder that has a name wins.
  for (const std::string& folder : adapter_folders()) {
    for (const std::string& file : list_folder(folder)) {
      if (!file.starts_with(prefix) || !file.ends_with(suffix)) continue;
      paths.try_emplace(lower_case(file.substr(prefix.size(), file.size() - prefix.size() - suffix.size())),
                        cat(folder, '/', file));
    }
  }
  auto found = std::make_unique<Adapters>();
  std::vector<std::string> names;
  for (const auto& [name, path] : paths) {
    found->handles.push_back(&found->all.emplace_back(name, path));
    names.push_back(name);
  }
  found->selection.emplace(environment("CP_ADAPTER"), names);
  return found;
}

// An adapter is started once, so whatever fails in that lasts. This is made ahead, since a copy cannot fail.
const Error& out_of_memory() {
  static const Error& error =
      *new Error(CP_RESULT_ERROR_OUT_OF_MEMORY, "the host ran out of memory when it started");
  return error;
}

}  // namespace

const cp_adapter_interface_t& Adapter::load() {
  const ForkHazard hazard;
  const std::scoped_lock lock(mutex_);
  if (interface_) return *interface_;
  if (failure_) throw Error(*failure_);
  const Error& exhausted = out_of_memory();
  try {
    decltype(&cpAdapterInit) init = nullptr;
    Library(path_).bind(init, "cpAdapterInit");
    services_ = {CP_INTERFACE_VERSION_CURRENT,
                 &tables_.routed,
                 set_error,
                 last_cause,
                 log,
                 acquire_view,
                 release_view,
                 get_managed};
    const cp_adapter_interface_t* offered = nullptr;
    check(init(&services_, &offered));
    if (offered && (offered->version == 0 || offered->version > services_.version)) {
      fail(CP_RESULT_ERROR_UNAVAILABLE, path_, " needs interface version ", offered->version,
           ", and this loader knows 1 to ", services_.version);
    }
    if (!offered || !offered->table || !offered->list_devices) {
      fail(CP_RESULT_ERROR_UNAVAILABLE, path_, " gave no dispatch table or no list_devices");
    }
    std::memcpy(&tables_.own, offered->table, std::min(offered->table_size, sizeof tables_.own));
    for (uint32_t i = 0; i < offered->feature_count; ++i) {
      if (const uint32_t feature = raw(offered->features[i]); feature < 64) tables_.declared |= bit(feature);
    }
    tables_.name = name_.c_str();
    fill_routed(tables_, offered->flags & CP_ADAPTER_CHECKS_REQUESTS);
    interface_ = offered;
  } catch (const Error& error) {
    failure_ = error;
    throw;
  } catch (const std::bad_alloc&) {
    failure_ = exhausted;
    throw;
  }
  return *interface_;
}

void Adapter::list_devices(const Selection& selection) {
  uint32_t count = 0;
  const cp_device_handle_t* devices = nullptr;
  check(load().list_devices(selection.names(name_), &count, &devices));
  if (count == 0) fail(CP_RESULT_ERROR_NOT_FOUND, "it has no device");
  devices_.assign(devices, devices + count);
  selected_.clear();
  for (uint32_t i = 0; i < count; ++i) {
    if (!devices[i] || dispatch_of(devices[i]) != &tables_.routed) {
      fail(CP_RESULT_ERROR_UNAVAILABLE, "its device ", i,
           " does not begin with the loader's dispatch pointer");
    }
    if (selection.selects(name_, i)) selected_.push_back(devices[i]);
  }
}

cp_adapter_info_t Adapter::start(const Selection& selection) {
  cp_adapter_info_t info{name_.c_str(), path_.c_str(), CP_ADAPTER_STATE_NOT_SELECTED,
                         "CP_ADAPTER leaves it out"};
  if (!selection.selects(name_)) return info;
  const ForkHazard hazard;
  const std::scoped_lock lock(mutex_);
  if (!started_) {
    const Error& exhausted = out_of_memory();
    ForkHazard::begin();
    try {
      list_devices(selection);
    } catch (const Error& error) {
      if (!failure_) failure_ = error;
    } catch (const std::bad_alloc&) {
      if (!failure_) failure_ = exhausted;
    }
    started_ = true;
  }
  if (failure_) {
    info.state =
        failure_->code() == CP_RESULT_ERROR_NOT_FOUND ? CP_ADAPTER_STATE_NO_DEVICE : CP_ADAPTER_STATE_FAILED;
    info.reason = failure_->what();
    return info;
  }
  return {info.name,
          info.path,
          CP_ADAPTER_STATE_READY,
          interface_->left_out ? interface_->left_out : "",
          static_cast<uint32_t>(selected_.size()),
          selected_.data()};
}

Adapters& Adapters::get() {
  const ForkHazard hazard;
  static Adapters& adapters = *discover().release();  // Never destroyed: handles outlive static destructors.
  return adapters;
}

Adapter& Adapters::named(std::string_view name) { return *std::ranges::find(all, name, &Adapter::name); }

void api::list_adapters(uint32_t& count, const cp_adapter_handle_t*& adapters) {
  count = Adapters::get().handles.size();
  adapters = Adapters::get().handles.data();
}

void api::adapter_get_info(cp_adapter_handle_t adapter, cp_adapter_info_t& info) {
  info = static_cast<Adapter*>(adapter)->start(*Adapters::get().selection);
}

}  // namespace cp::loader
