#include "level_zero/driver.hpp"
#include "relay.hpp"

faults::Relay faults::relay{{ZE_RESULT_ERROR_UNKNOWN, "0x7ffffffe"},
                            {ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "OUT_OF_DEVICE_MEMORY"},
                            {ZE_RESULT_ERROR_DEVICE_LOST, "DEVICE_LOST"}};

using cp::level_zero::Api;
#define CP_RELAY_ZE(name) CP_RELAY(name, "ze" #name)
CP_LEVEL_ZERO_FUNCTIONS(CP_RELAY_ZE)
