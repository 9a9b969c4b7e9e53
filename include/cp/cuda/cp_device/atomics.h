// Atomics, each for the device, the block and the system. Programs often define those that an old GPU lacked,
// so all are weak.
#pragma once
#pragma clang system_header

#define __CP_SCOPES(Define, name, ...)                                                             \
  Define(name, __cp_scope_device, __VA_ARGS__) Define(name##_block, __cp_scope_block, __VA_ARGS__) \
      Define(name##_system, __cp_scope_system, __VA_ARGS__)
#define __CP_UPDATE(name, scope, T, update, operand) \
  __CP_WEAK __CP_INLINE T name(T* __p, T __value) { return __cp_atomic<update, scope>(__p, (T)(operand)); }
#define __CP_COMPARE(name, scope, T)                               \
  __CP_WEAK __CP_INLINE T name(T* __p, T __expected, T __value) {  \
    return __cp_compare_exchange<scope>(__p, __expected, __value); \
  }

// The negation of the least integer would overflow, so integers are negated without their sign.
#define __CP_ARITHMETIC(T, negated)                         \
  __CP_SCOPES(__CP_UPDATE, atomicAdd, T, __cp_add, __value) \
  __CP_SCOPES(__CP_UPDATE, atomicSub, T, __cp_add, negated) \
  __CP_SCOPES(__CP_UPDATE, atomicExch, T, __cp_exchange, __value)
#define __CP_ATOMICS(T)                                     \
  __CP_ARITHMETIC(T, 0ull - __value)                        \
  __CP_SCOPES(__CP_UPDATE, atomicMin, T, __cp_min, __value) \
  __CP_SCOPES(__CP_UPDATE, atomicMax, T, __cp_max, __value) \
  __CP_SCOPES(__CP_UPDATE, atomicAnd, T, __cp_and, __value) \
  __CP_SCOPES(__CP_UPDATE, atomicOr, T, __cp_or, __value)   \
  __CP_SCOPES(__CP_UPDATE, atomicXor, T, __cp_xor, __value) \
  __CP_SCOPES(__CP_COMPARE, atomicCAS, T)
__CP_ATOMICS(int);
__CP_ATOMICS(unsigned);
__CP_ATOMICS(unsigned long);
__CP_ATOMICS(long long);
__CP_ATOMICS(unsigned long long);
__CP_ARITHMETIC(float, -__value);
__CP_ARITHMETIC(double, -__value);
__CP_COMPARE(atomicCAS, __cp_scope_device, unsigned short);
__CP_SCOPES(__CP_UPDATE, atomicInc, unsigned, __cp_increment, __value);
__CP_SCOPES(__CP_UPDATE, atomicDec, unsigned, __cp_decrement, __value);

#ifdef __CP_LANGUAGE_HIP__
// HIP also has the least and the greatest of floating-point numbers.
#define __CP_EXTREME(name, scope, T, Bits, beats)                                             \
  __CP_WEAK __CP_INLINE T name(T* __p, T __value) {                                           \
    for (Bits __old = *(volatile Bits*)__p;;) {                                               \
      if (!(__value beats __builtin_bit_cast(T, __old))) return __builtin_bit_cast(T, __old); \
      const Bits __seen =                                                                     \
          __cp_compare_exchange<scope>((Bits*)__p, __old, __builtin_bit_cast(Bits, __value)); \
      if (__seen == __old) return __builtin_bit_cast(T, __old);                               \
      __old = __seen;                                                                         \
    }                                                                                         \
  }
#define __CP_REAL_ATOMICS(T, Bits)                                      \
  __CP_SCOPES(__CP_EXTREME, atomicMin, T, Bits, <)                      \
  __CP_SCOPES(__CP_EXTREME, atomicMax, T, Bits, >)                      \
  __CP_UPDATE(unsafeAtomicAdd, __cp_scope_device, T, __cp_add, __value) \
  __CP_UPDATE(safeAtomicAdd, __cp_scope_device, T, __cp_add, __value)
__CP_REAL_ATOMICS(float, unsigned);
__CP_REAL_ATOMICS(double, unsigned long long);
#endif
