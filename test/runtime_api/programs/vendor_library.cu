// Beside one of NVIDIA's libraries, whose work must keep its place among the program's. Compiled with
// -DLIBRARY, this file is a stand-in for one: like them, it hands the program's streams straight to the
// driver.
#ifdef LIBRARY
#include <cuda.h>

extern "C" int library_fill(int* word, int value, CUstream stream) {
  return cuMemsetD32Async(reinterpret_cast<CUdeviceptr>(word), value, 1, stream);
}
#else
#include "check.h"

extern "C" int library_fill(int* word, int value, cudaStream_t stream);

int main() {
  OK(cudaSetDevice(0));
  int* word = new_word();
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));  // The stand-in driver has no other kind.
  for (const cudaStream_t used : {cudaStream_t{}, stream}) {
    delay(used);
    append<<<1, 1, 0, used>>>(word, 9);
    OK(library_fill(word, 4, used));
    append<<<1, 1, 0, used>>>(word, 2);
    OK(cudaDeviceSynchronize());
    CHECK(read(word) == 42);
  }
  FAILS(cudaErrorNotSupported, cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaStreamDestroy(stream));
  return finish();
}
#endif
