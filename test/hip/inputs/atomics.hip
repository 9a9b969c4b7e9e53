// One atomic in each kernel.
#include <cp/kernel.h>

#define KERNEL(name, T, ...)         \
  CP_KERNEL void name(T* all, T v) { \
    T* p = all + cp_thread_id(0);    \
    __VA_ARGS__;                     \
  }
#define SCOPED(name, T, op, scope) KERNEL(name, T, cp_atomic_##op<CP_ORDER_RELAXED, CP_SCOPE_##scope>(p, v))

SCOPED(system_add, int, add, SYSTEM)
SCOPED(system_and, int, and, SYSTEM)
SCOPED(system_or, unsigned, or, SYSTEM)
SCOPED(system_xor, long, xor, SYSTEM)
SCOPED(system_min, long, min, SYSTEM)
SCOPED(system_max, unsigned, max, SYSTEM)
SCOPED(system_float, float, add, SYSTEM)
SCOPED(system_double, double, add, SYSTEM)
SCOPED(device_or, int, or, DEVICE)
SCOPED(device_max, int, max, DEVICE)
SCOPED(device_double, double, add, DEVICE)
KERNEL(plain_double, double, cp_atomic_add(p, v))
KERNEL(builtin_max, int, __atomic_fetch_max(p, v, __ATOMIC_RELAXED))
KERNEL(builtin_double, double, __atomic_fetch_add(p, v, __ATOMIC_RELAXED))
