// What the files of CUDA's stand-in share: contexts, and the checks around every call.
#pragma once

#include "stand_in.hpp"
#include "stand_in/graphs.hpp"

// Work runs only in a device's primary context. One that the application creates can be current, but never
// has references, so a call that libcp makes in it breaks a rule.
struct CUctx_st {
  std::atomic<int> references = 0;
  std::atomic<size_t> persisting_bytes = 0;
  std::array<std::atomic<size_t>, 3> limits{1024, 1 << 20, 8 << 20};  // By CUlimit.
};

namespace stand_in {

// Set by stand_in_idle().
extern bool idle;

// 90 for sm_90. It breaks a rule if there is no such device.
int architecture_of(int device);
inline bool is_hopper(int device) { return architecture_of(device) >= 90; }
inline int shared_bytes_of(int device) { return (is_hopper(device) ? 227 : 163) << 10; }

CUcontext context_of(int device);
int device_of(CUcontext context);
// -1 unless the thread's current context is a primary one that is retained.
int current_device();
size_t context_references();
size_t live_user_objects();

// What call() checks before it runs the body. They combine with |.
enum Traits {
  plain = 0,
  needs_context = 1,  // It also fails once the context's device has faulted, unless it `gives_back`.
  gives_back = 2,     // It frees or destroys something, which must still work after a fault.
  unsafe = 4          // It spoils the captures under way, unless their mode or the thread's is relaxed.
};

// Checks a call by its traits, runs its body and logs it. The body may fill in the entry of the log.
CUresult call(const char* function, int traits, const std::function<void(Call&)>& body);

// The default streams are those of the current context.
Stream& stream_of(CUstream handle);
// The same for a call that gives the stream work, which fails once its device has faulted.
Stream& working_stream(CUstream handle, Call& entry);
// Gives the stream a command. If that goes into a capture, the log shows it at each launch of the graph.
void submit(Stream& stream, const Call& entry, Stream::Node node);

}  // namespace stand_in
