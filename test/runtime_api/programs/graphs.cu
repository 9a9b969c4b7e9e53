// Captures, and graphs that are built node by node.
#include "check.h"

__global__ void add(int* sum, const int* a, const int* b) { *sum = *a + *b; }

size_t node_count(cudaGraph_t graph) {
  size_t count = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

template <class Work>
cudaGraph_t capture(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaStreamCaptureStatus status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusInvalidated;
  OK(cudaStreamIsCapturing(stream, &status));
  return status;
}

void two_streams(cudaStream_t stream, cudaStream_t side, cudaEvent_t event) {
  int *a = new_word(), *b = new_word(), *sum = new_word();
  int* host = nullptr;
  OK(cudaMallocHost(&host, 2 * sizeof(int)));
  const cudaGraph_t graph = capture(stream, [&] {
    OK(cudaMemcpyAsync(a, host, sizeof(int), cudaMemcpyHostToDevice, stream));
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(side, event));
    CHECK(status_of(side) == cudaStreamCaptureStatusActive);
    append<<<1, 1, 0, stream>>>(a, 1);
    OK(cudaMemsetAsync(b, 0, sizeof(int), side));
    append<<<1, 1, 0, side>>>(b, 5);
    OK(cudaEventRecord(event, side));
    OK(cudaStreamWaitEvent(stream, event));
    add<<<1, 1, 0, stream>>>(sum, a, b);
    OK(cudaMemcpyAsync(host, sum, sizeof(int), cudaMemcpyDeviceToHost, stream));
    OK(cudaLaunchHostFunc(stream, [](void* calls) { ++*static_cast<int*>(calls); }, host + 1));
  });
  CHECK(status_of(side) == cudaStreamCaptureStatusNone && node_count(graph) == 7 && read(sum) == 0);
  const cudaGraphExec_t executable = instantiate(graph);
  OK(cudaGraphDestroy(graph));
  host[0] = 2;  // Memory is read at each launch.
  host[1] = 0;
  delay(stream);
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, side));  // It waits for the launch before.
  OK(cudaStreamSynchronize(side));
  CHECK(host[0] == 266 && host[1] == 2);
  OK(cudaGraphExecDestroy(executable));
}

void updates(cudaStream_t stream) {
  int* word = new_word();
  const auto appending = [&](int digit, int times) {
    return capture(stream, [&] {
      for (int i = 0; i < times; ++i) append<<<1, 1, 0, stream>>>(word, digit);
    });
  };
  const cudaGraph_t graph = appending(1, 2);
  const cudaGraphExec_t executable = instantiate(graph);
  delay(stream);
  OK(cudaGraphLaunch(executable, stream));

  cudaGraphNode_t first;
  size_t count = 1;
  cudaKernelNodeParams launch;
  OK(cudaGraphGetRootNodes(graph, &first, &count));
  OK(cudaGraphKernelNodeGetParams(first, &launch));
  CHECK(launch.func == reinterpret_cast<void*>(append) && *static_cast<int*>(launch.kernelParams[1]) == 1);
  int digit = 2;
  void* arguments[] = {&word, &digit};
  launch.kernelParams = arguments;
  OK(cudaGraphExecKernelNodeSetParams(executable, first, &launch));
  digit = 0;
  OK(cudaGraphLaunch(executable, stream));

  cudaGraphExecUpdateResultInfo result;
  FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, appending(9, 3), &result));
  CHECK(result.result == cudaGraphExecUpdateErrorTopologyChanged);
  OK(cudaGraphExecUpdate(executable, appending(3, 2), &result));
  OK(cudaGraphLaunch(executable, 0));
  CHECK(read(word) == 112133);
}

void nodes(cudaStream_t stream, cudaEvent_t event) {
  int *word = new_word(5), *copy = new_word();
  int digit = 7;
  void* arguments[] = {&word, &digit};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(append), dim3(1), dim3(1), 0, arguments, nullptr};
  const cudaMemsetParams fill{word, 0, 42, 4, 1, 1};
  cudaGraph_t graph;
  cudaGraphNode_t kernel, set, child, empty, copied, recorded;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  OK(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
  OK(cudaGraphAddDependencies(graph, &set, &kernel, nullptr, 1));  // The later node goes first.
  OK(cudaGraphAddEmptyNode(&empty, graph, &kernel, 1));
  OK(cudaGraphAddChildGraphNode(&child, graph, &empty, 1,
                                capture(stream, [&] { append<<<1, 1, 0, stream>>>(word, 8); })));
  OK(cudaGraphAddMemcpyNode1D(&copied, graph, &child, 1, copy, word, sizeof(int), cudaMemcpyDeviceToDevice));
  OK(cudaGraphAddEventRecordNode(&recorded, graph, &copied, 1, event));
  cudaGraphNodeType type;
  OK(cudaGraphNodeGetType(child, &type));
  CHECK(type == cudaGraphNodeTypeGraph);
  OK(cudaGraphLaunch(instantiate(graph), stream));
  OK(cudaEventSynchronize(event));
  CHECK(read(copy) == 4278);

  cudaGraphExec_t executable;
  OK(cudaGraphAddDependencies(graph, &copied, &set, nullptr, 1));
  FAILS(cudaErrorInvalidValue, cudaGraphInstantiate(&executable, graph, 0));  // A cycle.
}

void allocations(cudaStream_t stream) {
  int* sum = new_word();
  const cudaGraphExec_t executable = instantiate(capture(stream, [&] {
    int* scratch = nullptr;
    OK(cudaMallocAsync(&scratch, sizeof(int), stream));
    OK(cudaMemsetAsync(scratch, 0, sizeof(int), stream));
    append<<<1, 1, 0, stream>>>(scratch, 3);
    add<<<1, 1, 0, stream>>>(sum, sum, scratch);
    OK(cudaFreeAsync(scratch, stream));
  }));
  for (int i = 0; i < 3; ++i) OK(cudaGraphLaunch(executable, stream));
  CHECK(read(sum) == 9);
}

void mistakes(cudaStream_t stream, cudaStream_t side, cudaEvent_t event) {
  int* word = new_word();
  cudaGraph_t graph;
  FAILS(cudaErrorStreamCaptureUnsupported,
        cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize(stream));
  CHECK(status_of(stream) == cudaStreamCaptureStatusInvalidated);
  FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorStreamCaptureImplicit, cudaMemsetAsync(word, 1, sizeof(int), cudaStreamLegacy));
  FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(side, event));
  append<<<1, 1, 0, side>>>(word, 1);
  FAILS(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));

  append<<<1, 1, 0, stream>>>(word, 2);
  CHECK(read(word) == 2);
}

int main() {
  cudaStream_t stream, side;
  cudaEvent_t event;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamCreate(&side));
  OK(cudaEventCreate(&event));
  two_streams(stream, side, event);
  updates(stream);
  nodes(stream, event);
  allocations(stream);
  mistakes(stream, side, event);
  OK(cudaGetLastError());
  return finish();
}
