#include "cuda/driver.hpp"
#include "relay.hpp"

faults::Relay faults::relay{{CUDA_ERROR_UNKNOWN, ", 999)"},
                            {CUDA_ERROR_OUT_OF_MEMORY, ", 2)"},
                            {CUDA_ERROR_ILLEGAL_ADDRESS, ", 700)"}};

using cp::gpu::Api;
#define CP_TEXT(symbol) #symbol
#define CP_RELAY_CUDA(member, symbol) CP_RELAY(member, CP_TEXT(symbol))
CP_CUDA_FUNCTIONS(CP_RELAY_CUDA)
CP_RELAY(event_elapsed, "cuEventElapsedTime")
CP_RELAY(capture_info, "cuStreamGetCaptureInfo_v2")
