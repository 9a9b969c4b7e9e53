// The test's end of a relay: it fails driver calls, and counts the driver's objects.
#pragma once

#include <string>

#include "relays/relay.hpp"

namespace faults {

// Loads a relay, which the adapter then finds under the driver's name, and the driver behind it.
const Relay& connect_relay(const std::string& relay_path, const std::string& driver_path);

// What the calls that the injector picks return.
void set_driver_error(int result);
// While the device is lost, every call fails with that.
void set_device_lost(bool is_lost);

long live_driver_objects();
// How often each function that makes or ends an object has, since the last time that this was asked.
std::string take_driver_tally();

}  // namespace faults
