// Finding, loading and starting adapters.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "loader/dispatch.hpp"
#include "loader/selection.hpp"
#include "support/error.hpp"

struct cp_adapter_s {};

namespace cp::loader {

class Adapter : public cp_adapter_s {
 public:
  Adapter(std::string name, std::string path) : name_(std::move(name)), path_(std::move(path)) {}

  const std::string& name() const { return name_; }

  // Loads the library, but starts no driver.
  const cp_adapter_interface_t& load();

  // Starts the adapter, once, if it is selected.
  cp_adapter_info_t start(const Selection& selection);

  // After start(): all its devices, selected or not, and why there are none.
  const std::vector<cp_device_handle_t>& devices() const { return devices_; }
  const std::optional<Error>& failure() const { return failure_; }

 private:
  void list_devices(const Selection& selection);

  std::string name_;
  std::string path_;
  std::recursive_mutex mutex_;
  Tables tables_{};
  cp_loader_interface_t services_{};
  const cp_adapter_interface_t* interface_ = nullptr;
  bool started_ = false;
  std::optional<Error> failure_;
  std::vector<cp_device_handle_t> devices_;
  std::vector<cp_device_handle_t> selected_;
};

// What is installed and what CP_ADAPTER selects, as of the first call that needs them.
struct Adapters {
  static Adapters& get();

  Adapter& named(std::string_view name);

  std::deque<Adapter> all;
  std::vector<cp_adapter_handle_t> handles;
  std::optional<Selection> selection;
};

}  // namespace cp::loader
