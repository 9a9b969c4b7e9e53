// What this folder's samples were built from. It leans on each agreement between stored code and an adapter:
// the arguments' layout, indices, shared memory, barriers, each kind of variable, and a marked access.
#include <cp/kernel.h>

struct Step {
  char factor;
  long long addend;
};

CP_VARIABLE int calls = 5;
CP_VARIABLE int managed;
CP_CONSTANT int weights[2] = {1000, 2000};
CP_EXTERN_VARIABLE int outside;

// Reverses each block of four.
CP_KERNEL void mirror(CP_GLOBAL const int* in, CP_GLOBAL int* out, Step step) {
  CP_SHARED int fixed[4];
  CP_DYNAMIC_SHARED(int, sized);
  const uint32_t t = cp_thread_id(0);
  const uint64_t i = cp_global_id(0);
  fixed[t] = in[i] * step.factor;
  sized[t] = weights[t % 2];
  cp_barrier();
  constexpr cp_access_flags_t cached = CP_ACCESS_CACHED | CP_ACCESS_BEST_EFFORT;
  const int variables = managed + cp_load<cached>(&outside) + cp_specialization_constant(7, 0);
  out[i] = fixed[3 - t] + sized[3 - t] + static_cast<int>(step.addend) + variables;
  cp_atomic_add(&calls, cp_grid_size(0));
}

#ifdef __CP_HOST__
// A host binary calls back into the adapter for these.
#include <assert.h>
CP_KERNEL void runtime(float* x) {
  assert(*x > 0);
  printf("");
  *x = expf(*x);
}
#endif
