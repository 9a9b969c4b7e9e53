// Calls before and after main, a library that is closed with work in flight, and work that is left at exit.
// The argument is the library that plugin.cu gives.
#include <dlfcn.h>
#include <unistd.h>

#include "check.h"

__global__ void say(int number) { printf("kernel %d\n", number); }

// NVIDIA's runtime may have ended before a static destructor runs. Then it must say so.
void use_at_exit() {
  int* word = nullptr;
  if (cudaMalloc(&word, sizeof(int)) == cudaErrorCudartUnloading) return;
  OK(cudaMemset(word, 0, sizeof(int)));
  append<<<1, 1>>>(word, 9);
  CHECK(read(word) == 9);
  OK(cudaFree(word));
}

struct Early {
  Early() : word(new_word()) { append<<<1, 1>>>(word, 3); }
  ~Early() {
    use_at_exit();
    if (finish() != 0) _exit(1);
  }
  int* word;
} early;

int main(int, char** arguments) {
  OK(cudaGetLastError());
  CHECK(read(early.word) == 3);
  std::atexit(use_at_exit);

  for (int round = 0; round < 3; ++round) {
    void* library = dlopen(arguments[1], RTLD_NOW);
    if (!library) return std::puts(dlerror());
    const auto launch = reinterpret_cast<void (*)(int*)>(dlsym(library, "launch_count"));
    const void* symbol = reinterpret_cast<const void* (*)()>(dlsym(library, "symbol"))();
    launch(early.word);
    delay(0);
    launch(early.word);
    dlclose(library);
    CHECK(read(early.word) == 42);  // Its variable starts anew each time.
    if (round == 0) continue;       // The next dlopen frees the library's code, and so does an allocation.
    OK(cudaFree(new_word()));
    size_t size = 0;
    FAILS(cudaErrorInvalidSymbol, cudaGetSymbolSize(&size, symbol));
  }

  say<<<1, 1>>>(1);
  OK(cudaDeviceSynchronize());
  std::puts("host 2");
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  delay(stream);
  append<<<1, 1, 0, stream>>>(early.word, 1);
}
