#include "hip/api.hpp"
#include "relay.hpp"

faults::Relay faults::relay{
    {999, ", 999)"}, {cp::hip::out_of_memory, ", 2)"}, {cp::hip::illegal_address, ", 700)"}};

using cp::hip::Api;
#define CP_RELAY_HIP(member, symbol, ...) CP_RELAY(member, #symbol)
CP_HIP_FUNCTIONS(CP_RELAY_HIP)
CP_RELAY(error_name, "hipGetErrorName")
CP_RELAY(error_text, "hipGetErrorString")
