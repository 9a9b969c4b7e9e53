// What the stand-in's files share.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "stand_in.hpp"

struct CUctx_st {
  int device = 0;
  std::atomic<int> references = 0;  // cuCtxPushCurrent reads it without the lock.
  size_t persisting_bytes = 0;
  bool reaches_peer = false;
};

struct CUgraph_st {
  std::vector<stand_in::Call> nodes;
  std::vector<std::shared_ptr<void>> user_objects{};
  // Of its capture.
  cuuint64_t id = 0;
  bool strict = false;  // The mode is not relaxed.
  bool invalidated = false;
};

struct CUstream_st {
  CUcontext context;
  CUgraph capture = nullptr;
  std::shared_future<void> busy{};  // Ready, or not valid, when its host functions have returned.
};

struct CUfunc_st {
  CUcontext context;
  std::string name;
  int shared_limit = 48 << 10;
};

namespace stand_in {

inline constexpr std::array<int, 2> architectures = {80, 90};
inline constexpr std::array<int, 2> shared_bytes = {163 << 10, 227 << 10};

struct Range {
  size_t size;
  CUmemorytype type;
  bool managed;
  bool owned;
  int device;
};

struct State {
  std::recursive_mutex mutex;
  std::array<CUctx_st, 2> primary{{{0}, {1}}};
  std::vector<Call> calls;
  std::set<const void*> objects;
  std::map<CUdeviceptr, Range> ranges;
  CUresult lasting = CUDA_SUCCESS;
  std::set<CUgraph> captures;
  std::vector<std::shared_future<void>> host_functions;
};
State& state();
extern bool idle;

std::vector<CUcontext>& context_stack();
CUcontext current_context();

// A call that is `unsafe` invalidates the strict captures under way, unless the thread's mode is relaxed.
enum Traits { plain = 0, needs_context = 1, gives_back = 2, unsafe = 4 };
extern thread_local CUstreamCaptureMode thread_mode;

// False if there is no such capture.
bool invalidate_captures(bool only_strict);
// Waits for the host functions so far. The caller does not hold the lock.
void wait_for_device();

// Records a call, and runs its body unless the device has faulted. The body may fill in the record.
CUresult call(const char* function, int traits, const std::function<CUresult(Call&)>& body);

template <class Object>
CUresult create(Object** handle, Object object) {
  *handle = new Object(std::move(object));
  state().objects.insert(*handle);
  return CUDA_SUCCESS;
}

template <class Object>
CUresult destroy(Object* handle) {
  if (!state().objects.erase(handle)) return CUDA_ERROR_INVALID_HANDLE;
  delete handle;
  return CUDA_SUCCESS;
}

// The stream's context; the current one for a default stream; null for a bad handle.
CUcontext context_of(CUstream stream);

// Checks a command's stream, and either captures the command or runs it.
CUresult enqueue(CUstream stream, Call& record, const std::function<void()>& work);

}  // namespace stand_in
