// A library that registers a kernel `k` and a variable `g` when it is loaded, as a compiler's output does.
#pragma once

#include <cp/cp.h>

struct Module {
  const void* variable;  // The host address of `g`.
  // Adds one to `g`, writes it to `out` and waits. The first call builds, in `context`.
  cp_result_t (*run)(cp_context_handle_t context, cp_queue_handle_t queue, void* out);
  // What kernels have added to a host variable of the library: one for each run, if the device has them.
  const uint32_t* visits;
};
