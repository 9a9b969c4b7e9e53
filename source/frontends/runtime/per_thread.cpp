// The names that a program calls when it is compiled with --default-stream per-thread.
#include <tuple>

#include "frontends/runtime/calls.hpp"

namespace {

using cp::runtime_api::this_thread;

// While it lasts, stream 0 is the thread's own.
class OwnDefault {
 public:
  OwnDefault() : legacy_(std::exchange(this_thread.default_stream, nullptr)) {
    this_thread.per_thread_default = true;
  }
  OwnDefault(const OwnDefault&) = delete;
  OwnDefault& operator=(const OwnDefault&) = delete;
  ~OwnDefault() {
    this_thread.per_thread_default = false;
    this_thread.default_stream = legacy_;
  }

 private:
  cp::runtime_api::Stream* legacy_;
};

// The type of a function's parameter. Only declared.
template <size_t index, size_t count, class... Parameters>
  requires(sizeof...(Parameters) == count)
std::tuple_element_t<index, std::tuple<Parameters...>> parameter_of(cudaError_t (*function)(Parameters...));

}  // namespace

// `item` of each of a function's first parameters.
#define CP_LIST_1(item, ...) item(0, __VA_ARGS__)
#define CP_LIST_2(item, ...) CP_LIST_1(item, __VA_ARGS__), item(1, __VA_ARGS__)
#define CP_LIST_3(item, ...) CP_LIST_2(item, __VA_ARGS__), item(2, __VA_ARGS__)
#define CP_LIST_4(item, ...) CP_LIST_3(item, __VA_ARGS__), item(3, __VA_ARGS__)
#define CP_LIST_5(item, ...) CP_LIST_4(item, __VA_ARGS__), item(4, __VA_ARGS__)
#define CP_LIST_6(item, ...) CP_LIST_5(item, __VA_ARGS__), item(5, __VA_ARGS__)
#define CP_LIST_7(item, ...) CP_LIST_6(item, __VA_ARGS__), item(6, __VA_ARGS__)
#define CP_LIST_8(item, ...) CP_LIST_7(item, __VA_ARGS__), item(7, __VA_ARGS__)
#define CP_LIST_9(item, ...) CP_LIST_8(item, __VA_ARGS__), item(8, __VA_ARGS__)
#define CP_PARAMETER(index, name, count) decltype(parameter_of<index, count>(name)) argument##index
#define CP_ARGUMENT(index, ...) argument##index

// Defines `name` with the suffix, for a call that has `count` parameters.
#define CP_PER_THREAD(name, suffix, count)                                         \
  CP_EXPORT cudaError_t name##suffix(CP_LIST_##count(CP_PARAMETER, name, count)) { \
    const OwnDefault scope;                                                        \
    return name(CP_LIST_##count(CP_ARGUMENT, name));                               \
  }

CP_PER_THREAD(cudaStreamAttachMemAsync, _ptsz, 4)
CP_PER_THREAD(cudaMallocAsync, _ptsz, 3)
CP_PER_THREAD(cudaMallocFromPoolAsync, _ptsz, 4)
CP_PER_THREAD(cudaFreeAsync, _ptsz, 2)
CP_PER_THREAD(cudaMemcpy, _ptds, 4)
CP_PER_THREAD(cudaMemcpyAsync, _ptsz, 5)
CP_PER_THREAD(cudaMemcpy2D, _ptds, 7)
CP_PER_THREAD(cudaMemcpy2DAsync, _ptsz, 8)
CP_PER_THREAD(cudaMemcpy3D, _ptds, 1)
CP_PER_THREAD(cudaMemcpy3DAsync, _ptsz, 2)
CP_PER_THREAD(cudaMemset, _ptds, 3)
CP_PER_THREAD(cudaMemsetAsync, _ptsz, 4)
CP_PER_THREAD(cudaMemset2D, _ptds, 5)
CP_PER_THREAD(cudaMemset2DAsync, _ptsz, 6)
CP_PER_THREAD(cudaMemset3D, _ptds, 3)
CP_PER_THREAD(cudaMemset3DAsync, _ptsz, 4)
CP_PER_THREAD(cudaMemcpyToSymbol, _ptds, 5)
CP_PER_THREAD(cudaMemcpyFromSymbol, _ptds, 5)
CP_PER_THREAD(cudaMemcpyToSymbolAsync, _ptsz, 6)
CP_PER_THREAD(cudaMemcpyFromSymbolAsync, _ptsz, 6)
CP_PER_THREAD(cudaStreamSynchronize, _ptsz, 1)
CP_PER_THREAD(cudaStreamQuery, _ptsz, 1)
CP_PER_THREAD(cudaStreamGetFlags, _ptsz, 2)
CP_PER_THREAD(cudaStreamGetPriority, _ptsz, 2)
CP_PER_THREAD(cudaStreamGetDevice, _ptsz, 2)
CP_PER_THREAD(cudaStreamGetId, _ptsz, 2)
CP_PER_THREAD(cudaStreamWaitEvent, _ptsz, 3)
CP_PER_THREAD(cudaStreamAddCallback, _ptsz, 4)
CP_PER_THREAD(cudaLaunchHostFunc, _ptsz, 3)
CP_PER_THREAD(cudaEventRecord, _ptsz, 2)
CP_PER_THREAD(cudaEventRecordWithFlags, _ptsz, 3)
CP_PER_THREAD(cudaLaunchKernel, _ptsz, 6)
CP_PER_THREAD(cudaStreamBeginCapture, _ptsz, 2)
CP_PER_THREAD(cudaStreamEndCapture, _ptsz, 2)
CP_PER_THREAD(cudaStreamIsCapturing, _ptsz, 2)
CP_PER_THREAD(cudaGraphUpload, _ptsz, 2)
CP_PER_THREAD(cudaGraphLaunch, _ptsz, 2)
CP_PER_THREAD(cudaMemPrefetchAsync, _ptsz, 5)
CP_PER_THREAD(cudaStreamSetAttribute, _ptsz, 3)
CP_PER_THREAD(cudaStreamGetAttribute, _ptsz, 3)
CP_PER_THREAD(cudaLaunchCooperativeKernel, _ptsz, 6)
CP_PER_THREAD(cudaLaunchKernelExC, _ptsz, 3)
CP_PER_THREAD(cudaStreamGetCaptureInfo, _ptsz, 7)
CP_PER_THREAD(cudaMemcpy3DPeer, _ptds, 1)
CP_PER_THREAD(cudaMemcpy3DPeerAsync, _ptsz, 2)
CP_PER_THREAD(cudaMemcpyToArray, _ptds, 6)
CP_PER_THREAD(cudaMemcpy2DToArray, _ptds, 8)
CP_PER_THREAD(cudaMemcpy2DToArrayAsync, _ptsz, 9)
CP_PER_THREAD(cudaMemcpy2DFromArray, _ptds, 8)
