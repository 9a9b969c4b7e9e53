// The order between streams, events, and host functions. It is also compiled with --default-stream
// per-thread.
#include "check.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool zero_is_legacy = false;
#else
constexpr bool zero_is_legacy = true;
#endif

// The legacy stream and the blocking ones wait for each other.
void legacy_order(cudaStream_t one, cudaStream_t other) {
  int* word = new_word();
  const cudaStream_t legacy = zero_is_legacy ? nullptr : cudaStreamLegacy;
  int digit = 0;
  for (const cudaStream_t stream : {one, legacy, other, legacy, cudaStreamPerThread, legacy, one}) {
    if (++digit < 7) delay(stream);
    append<<<1, 1, 0, stream>>>(word, digit);
  }
  OK(cudaStreamSynchronize(legacy));
  OK(cudaStreamQuery(one));
  CHECK(read(word) == 1234567);

  Gate gate(one);
  CHECK(cudaStreamQuery(legacy) == cudaErrorNotReady);
  append<<<1, 1, 0, other>>>(word, 8);
  OK(cudaStreamSynchronize(other));  // Two blocking streams do not wait for each other.
  if (!zero_is_legacy) CHECK(read(word) == 12345678);
  gate.open();
  OK(cudaDeviceSynchronize());
}

void non_blocking() {
  int* word = new_word();
  int least = 1, greatest = 1, priority = 1;
  unsigned flags = 0;
  cudaStream_t stream;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  OK(cudaStreamGetPriority(stream, &priority));
  OK(cudaStreamGetFlags(stream, &flags));
  CHECK(greatest <= least && priority == greatest && flags == cudaStreamNonBlocking);

  Gate gate(stream);
  append<<<1, 1, 0, stream>>>(word, 2);
  append<<<1, 1>>>(word, 1);
  CHECK(read(word) == 1 && cudaStreamQuery(stream) == cudaErrorNotReady);
  OK(cudaStreamDestroy(stream));  // It does not wait, and the work still runs.
  gate.open();
  OK(cudaDeviceSynchronize());
  CHECK(read(word) == 12);
}

void events(cudaStream_t one, cudaStream_t other) {
  int* word = new_word();
  cudaEvent_t start, end, plain;
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&end));
  OK(cudaEventCreateWithFlags(&plain, cudaEventDisableTiming));
  float milliseconds = 0;
  OK(cudaEventQuery(start));  // One that was never recorded is complete.
  OK(cudaStreamWaitEvent(one, start));
  FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));

  OK(cudaEventRecord(start, one));
  OK(cudaEventSynchronize(start));
  Gate gate(one);
  delay(one);
  append<<<1, 1, 0, one>>>(word, 1);
  OK(cudaEventRecord(end, one));
  OK(cudaEventRecord(plain, one));
  OK(cudaStreamWaitEvent(other, plain));
  append<<<1, 1, 0, other>>>(word, 2);
  OK(cudaEventRecord(plain, other));  // The wait above keeps the earlier record.
  CHECK(cudaEventQuery(end) == cudaErrorNotReady);
  CHECK(cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorNotReady);
  cudaGetLastError();
  gate.open();
  OK(cudaEventSynchronize(plain));
  CHECK(read(word) == 12);
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(milliseconds > 25 && milliseconds < 60000);
  FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, plain));
  for (const cudaEvent_t event : {start, end, plain}) OK(cudaEventDestroy(event));
}

void callbacks(cudaStream_t stream) {
  struct Seen {
    int* word;
    int value;
    cudaStream_t stream;
  } seen{};
  OK(cudaMallocHost(&seen.word, sizeof(int)));
  *seen.word = 0;
  append<<<1, 1, 0, stream>>>(seen.word, 4);
  const cudaStreamCallback_t look = [](cudaStream_t from, cudaError_t status, void* data) {
    Seen& seen = *static_cast<Seen*>(data);
    OK(status);
    seen.value = *seen.word;
    seen.stream = from;
  };
  OK(cudaStreamAddCallback(stream, look, &seen, 0));
  append<<<1, 1, 0, stream>>>(seen.word, 5);
  OK(cudaStreamSynchronize(stream));
  CHECK(seen.value == 4 && seen.stream == stream && *seen.word == 45);
}

__global__ void increment(int* word) { ++*word; }

// Each thread moves between its own streams and the legacy one, while the others do too.
void threads() {
  std::vector<std::thread> all;
  for (int i = 0; i < 4; ++i) {
    all.emplace_back([] {
      int* word = new_word();
      cudaStream_t own;
      OK(cudaStreamCreate(&own));
      for (int round = 0; round < 50; ++round) {
        for (const cudaStream_t stream : {own, cudaStreamLegacy, cudaStreamPerThread, cudaStreamLegacy})
          increment<<<1, 1, 0, stream>>>(word);
      }
      CHECK(read(word) == 200);
      OK(cudaStreamDestroy(own));
      OK(cudaGetLastError());
    });
  }
  for (std::thread& thread : all) thread.join();
}

int main() {
  append<<<1, 1>>>(new_word(), 0);  // Loading a kernel may wait for a gate.
  cudaStream_t one, other;
  OK(cudaStreamCreate(&one));
  OK(cudaStreamCreate(&other));
  legacy_order(one, other);
  non_blocking();
  events(one, other);
  callbacks(one);
  threads();
  FAILS(cudaErrorInvalidValue, cudaStreamCreateWithFlags(&one, 6));
  return finish();
}
