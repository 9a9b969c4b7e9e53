// A library with a kernel and a variable, which lifetime.cu opens and closes.
__device__ int launches = 40;

static __global__ void count(int* out) { *out = ++launches; }

extern "C" const void* symbol() { return &launches; }
extern "C" void launch_count(int* out) { count<<<1, 1>>>(out); }
