// A stand-in for libamdhip64, with two devices that run kernels on the CPU. It is HIP's API over the code in
// test/stand_in, which has the streams, the memory and the rules.
#pragma once

#include <string>

#include "hip/api.hpp"
#include "stand_in/graphs.hpp"
#include "stand_in/memory.hpp"

namespace cp::hip {

using stand_in::expect;
using stand_in::Live;
using stand_in::Range;
using stand_in::rule;

#define CP_DECLARE(member, symbol, ...) extern "C" [[gnu::visibility("default")]] Result symbol(__VA_ARGS__);
CP_HIP_FUNCTIONS(CP_DECLARE)
// What only an application calls.
CP_DECLARE(, hipDeviceSynchronize, )
CP_DECLARE(, hipDeviceDisablePeerAccess, int peer)
CP_DECLARE(, hipStreamBeginCapture, Stream*, int mode)
CP_DECLARE(, hipStreamEndCapture, Stream*, Graph**)

inline constexpr int device_count = 2;
inline constexpr unsigned most_shared_bytes = 65536;

// Runs the body of a call. As in ROCm 7, its error stays until the thread calls hipGetLastError.
Result result_of(const std::function<void()>& body);

// From HIP_STAND_IN_TARGETS, such as "gfx942,gfx1200".
std::string target_of(int device);
int current_device();
void require_device(int device);

// Null is the current device's default stream.
stand_in::Stream& stream_of(void* handle);
stand_in::Stream& stream_of_current_device(Stream* handle);

// What a stream runs, and a graph holds.
stand_in::Stream::Node kernel_node(const KernelNode& launch, bool cooperative);
stand_in::Stream::Node fill_node(const FillNode& fill);
stand_in::Stream::Node copy_node(const CopyNode& copy);

extern "C" [[gnu::visibility("default")]] bool stand_in_is_uncached(const void* pointer);
extern "C" [[gnu::visibility("default")]] size_t stand_in_captures_begun();
extern "C" [[gnu::visibility("default")]] size_t stand_in_loaded_modules();

}  // namespace cp::hip
