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
KERNEL(builtin_or, int, *all = __atomic_fetch_or(p, v, __ATOMIC_SEQ_CST))
KERNEL(builtin_sub, long, __atomic_fetch_sub((volatile long*)p, v, __ATOMIC_RELEASE))
KERNEL(builtin_increment, unsigned, __builtin_amdgcn_atomic_inc32(p, v, __ATOMIC_RELAXED, ""))
KERNEL(builtin_decrement, unsigned, __builtin_amdgcn_atomic_dec32(p, v, __ATOMIC_RELAXED, ""))
KERNEL(hip_xor, int, atomicXor_system(p, v))
