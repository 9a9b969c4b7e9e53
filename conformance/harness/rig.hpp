// The devices under test, with the context and queues that tests share.
#pragma once

#include "harness/calls.hpp"

namespace conformance {

using Devices = std::vector<cp_device_handle_t>;

// Finds the devices: all those of the first selected adapter. Throws if there is none.
void find_devices();
// Releases what tests share, so that the validation layer finds no leak.
void release_rig();

const Devices& devices();
cp_device_handle_t device(size_t index = 0);
cp_context_handle_t context();
cp_queue_handle_t queue(size_t index = 0);
void wait_for_queues() noexcept;

// The offline device for the first device's target, or NULL if the adapter has none.
cp_device_handle_t offline_device();

Context make_context(const Devices& list);
Queue make_queue(cp_context_handle_t owner = context(), cp_device_handle_t on = nullptr);
Event record(cp_queue_handle_t on, cp_event_flags_t flags = 0);

uint64_t property(cp_device_property_t which, cp_device_handle_t of = device());
std::string text(cp_device_string_t which, cp_device_handle_t of = device());
// As CP_ADAPTER and error messages write it: "cuda:1".
std::string label(cp_device_handle_t of);

std::vector<cp_feature_t> all_features();
bool has(cp_feature_t feature, cp_device_handle_t of);
bool has(cp_feature_t feature);  // Every device does.
bool builds(cp_format_t format, cp_device_handle_t of = device());

// One thing without which a test cannot run.
class Need {
 public:
  Need(cp_feature_t feature);
  Need(bool met, std::string what) : met_(met), what_(std::move(what)) {}

 private:
  friend bool all_met(const std::vector<Need>& needs);
  bool met_;
  std::string what_;
  cp_feature_t feature_ = CP_FEATURE_FORCE_32_BITS;
};
Need several(size_t device_count);
Need source();
Need offline();

// Tells the table either that the test is evidence for the features, or why it did not run.
bool all_met(const std::vector<Need>& needs);
#define NEEDS(...) \
  if (!::conformance::all_met({__VA_ARGS__})) return

}  // namespace conformance
