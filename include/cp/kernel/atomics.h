// Part of <cp/kernel.h>: atomics with an order and a scope, and a signal and a wait made of them.
#ifndef CP_KERNEL_H
#error "include <cp/kernel.h> instead"
#endif

// As in C++, and with the numbers of the compilers' own __ATOMIC_ constants.
enum cp_order_t {
  CP_ORDER_RELAXED = 0,
  CP_ORDER_ACQUIRE = 2,
  CP_ORDER_RELEASE = 3,
  CP_ORDER_ACQ_REL = 4,
  CP_ORDER_SEQ_CST = 5
};

// Who takes part: the caller's block, its device, or every device and the host.
enum cp_scope_t { CP_SCOPE_BLOCK, CP_SCOPE_DEVICE, CP_SCOPE_SYSTEM };

enum cp_op_ {
  cp_load_,
  cp_store_,
  cp_add_,
  cp_min_,
  cp_max_,
  cp_bit_and_,
  cp_bit_or_,
  cp_bit_xor_,
  cp_exchange_,
  cp_compare_exchange_
};

// These are functions, since builds keep every variable, and would list a constant among the program's.
template <class _T>
CP_INLINE_ constexpr bool cp_is_integer_() {
  return (_T)0.5 == 0;
}
template <class _T>
CP_INLINE_ constexpr bool cp_is_signed_() {
  return (_T)-1 < (_T)1;
}

// What a compare-exchange that fails, and so only reads, has of an order.
CP_INLINE_ constexpr cp_order_t cp_reading_(cp_order_t __order) {
  return __order == CP_ORDER_RELEASE   ? CP_ORDER_RELAXED
         : __order == CP_ORDER_ACQ_REL ? CP_ORDER_ACQUIRE
                                       : __order;
}

// Each kind of target has its own cp_perform_. It returns the old value, or for a store the new one.

// clang-format off
#if defined(CP_PTX_)

#define CP_SCOPED_(head, ...)                                                                    \
  if constexpr (_Scope == CP_SCOPE_BLOCK) asm volatile(head ".cta" __VA_ARGS__ : "memory");       \
  else if constexpr (_Scope == CP_SCOPE_DEVICE) asm volatile(head ".gpu" __VA_ARGS__ : "memory"); \
  else asm volatile(head ".sys" __VA_ARGS__ : "memory");
#define CP_READS_(head, ...)                                                                         \
  if constexpr (cp_reading_(_Order) == CP_ORDER_RELAXED) { CP_SCOPED_(head ".relaxed", __VA_ARGS__) } \
  else { CP_SCOPED_(head ".acquire", __VA_ARGS__) }
// `op` ends with the letter of PTX's type; `narrow` and `wide` are the constraints of its registers.
#define CP_ATOM_(op, narrow, wide)                                                          \
  if constexpr (sizeof(_T) == 4) { CP_READS_("atom", op "32 %0, [%1], %0;" : "+" narrow(__value) : "l"(__p)) } \
  else { CP_READS_("atom", op "64 %0, [%1], %0;" : "+" wide(__value) : "l"(__p)) }

template <cp_op_ _Op, cp_order_t _Order, cp_scope_t _Scope, class _T>
CP_INLINE_ _T cp_perform_(_T* __p, _T __value, _T __expected) {
  // The instruction takes only the acquiring half of an order. The releasing half is a fence before it.
  if constexpr (_Order == CP_ORDER_SEQ_CST) { CP_SCOPED_("fence.sc", ";" : :) }
  else if constexpr (_Order >= CP_ORDER_RELEASE) { CP_SCOPED_("fence.acq_rel", ";" : :) }

  constexpr bool __wide = sizeof(_T) == 8;
  if constexpr (_Op == cp_load_ && __wide) { CP_READS_("ld", ".b64 %0, [%1];" : "=l"(__value) : "l"(__p)) }
  else if constexpr (_Op == cp_load_) { CP_READS_("ld", ".b32 %0, [%1];" : "=r"(__value) : "l"(__p)) }
  else if constexpr (_Op == cp_store_ && __wide) { CP_SCOPED_("st.relaxed", ".b64 [%0], %1;" : : "l"(__p), "l"(__value)) }
  else if constexpr (_Op == cp_store_) { CP_SCOPED_("st.relaxed", ".b32 [%0], %1;" : : "l"(__p), "r"(__value)) }
  else if constexpr (!cp_is_integer_<_T>()) { CP_ATOM_(".add.f", "f", "d") }
  else if constexpr (_Op == cp_add_) { CP_ATOM_(".add.u", "r", "l") }
  else if constexpr (_Op == cp_min_ && cp_is_signed_<_T>()) { CP_ATOM_(".min.s", "r", "l") }
  else if constexpr (_Op == cp_min_) { CP_ATOM_(".min.u", "r", "l") }
  else if constexpr (_Op == cp_max_ && cp_is_signed_<_T>()) { CP_ATOM_(".max.s", "r", "l") }
  else if constexpr (_Op == cp_max_) { CP_ATOM_(".max.u", "r", "l") }
  else if constexpr (_Op == cp_bit_and_) { CP_ATOM_(".and.b", "r", "l") }
  else if constexpr (_Op == cp_bit_or_) { CP_ATOM_(".or.b", "r", "l") }
  else if constexpr (_Op == cp_bit_xor_) { CP_ATOM_(".xor.b", "r", "l") }
  else if constexpr (_Op == cp_exchange_) { CP_ATOM_(".exch.b", "r", "l") }
  else if constexpr (__wide) { CP_READS_("atom", ".cas.b64 %0, [%1], %2, %0;" : "+l"(__value) : "l"(__p), "l"(__expected)) }
  else { CP_READS_("atom", ".cas.b32 %0, [%1], %2, %0;" : "+r"(__value) : "l"(__p), "r"(__expected)) }
  (void)__expected;
  return __value;
}
#undef CP_ATOM_
#undef CP_READS_
#undef CP_SCOPED_

#elif defined(__CP_SPIRV__)

// SPIR-V has a bit for each order, in the same sequence.
CP_INLINE_ constexpr int cp_semantics_(cp_order_t __order) {
  return __order == CP_ORDER_RELAXED ? __cp_relaxed : 1 << (__order - 1) | __cp_all_memory;
}

template <cp_op_ _Op, cp_order_t _Order, cp_scope_t _Scope, class _T>
CP_INLINE_ _T cp_perform_(_T* __p, _T __value, _T __expected) {
  constexpr int __scope = _Scope == CP_SCOPE_BLOCK ? __cp_workgroup : _Scope == CP_SCOPE_DEVICE ? __cp_device : __cp_system;
  constexpr int __order = cp_semantics_(_Order), __failing = cp_semantics_(cp_reading_(_Order));
  if constexpr (_Op == cp_load_) return __spirv_AtomicLoad(__p, __scope, __order);
  else if constexpr (_Op == cp_store_) return __spirv_AtomicStore(__p, __scope, __order, __value), __value;
  else if constexpr (!cp_is_integer_<_T>()) {  // Not every driver has the extension that adds these.
    typedef typename cp_word_<sizeof(_T)>::__type _Bits;
    for (_Bits __old = __spirv_AtomicLoad((_Bits*)__p, __scope, __cp_relaxed);;) {
      const _Bits __sum = __builtin_bit_cast(_Bits, __builtin_bit_cast(_T, __old) + __value);
      const _Bits __seen = __spirv_AtomicCompareExchange((_Bits*)__p, __scope, __order, __cp_relaxed, __sum, __old);
      if (__seen == __old) return __builtin_bit_cast(_T, __old);
      __old = __seen;
    }
  }
  else if constexpr (_Op == cp_add_) return __spirv_AtomicIAdd(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_min_ && cp_is_signed_<_T>()) return __spirv_AtomicSMin(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_min_) return __spirv_AtomicUMin(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_max_ && cp_is_signed_<_T>()) return __spirv_AtomicSMax(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_max_) return __spirv_AtomicUMax(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_bit_and_) return __spirv_AtomicAnd(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_bit_or_) return __spirv_AtomicOr(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_bit_xor_) return __spirv_AtomicXor(__p, __scope, __order, __value);
  else if constexpr (_Op == cp_exchange_) return __spirv_AtomicExchange(__p, __scope, __order, __value);
  else return __spirv_AtomicCompareExchange(__p, __scope, __order, __failing, __value, __expected);
}

#else

#ifndef CP_AMD_  // The host's atomics all hold across the system. A pass for host code only parses these.
#define CP_SCOPED_(name, host_suffix, ...) __atomic_##name##host_suffix(__VA_ARGS__)
#define __atomic_compare_exchange_strong(p, expected, value, ...) \
  __atomic_compare_exchange_n(p, expected, value, false, __VA_ARGS__)
#else
#define CP_SCOPED_(name, host_suffix, ...)                                                \
  __hip_atomic_##name(__VA_ARGS__, _Scope == CP_SCOPE_BLOCK    ? __HIP_MEMORY_SCOPE_WORKGROUP \
                                   : _Scope == CP_SCOPE_DEVICE ? __HIP_MEMORY_SCOPE_AGENT     \
                                                              : __HIP_MEMORY_SCOPE_SYSTEM)
#endif

// On pinned, managed or a peer's memory, most of AMD's integer instructions are atomic for the device alone,
// and some of its floating-point ones do nothing. A loop around a compare-exchange works there.
#if defined(CP_AMD_) && __has_extension(clang_atomic_attributes)
// ROCm 7 makes that loop only if it is told that the memory may be of those kinds.
#define CP_FETCH_(name)                                                                              \
  {                                                                                                  \
    if constexpr (_Scope != CP_SCOPE_SYSTEM && cp_is_integer_<_T>()) return CP_SCOPED_(name, , __p, __value, _Order); \
    else [[clang::atomic(fine_grained_memory, remote_memory)]] { return CP_SCOPED_(name, , __p, __value, _Order); } \
  }
#else
#define CP_FETCH_(name) { return CP_SCOPED_(name, , __p, __value, _Order); }
#endif

template <cp_op_ _Op, cp_order_t _Order, cp_scope_t _Scope, class _T>
CP_INLINE_ _T cp_perform_(_T* __p, _T __value, _T __expected) {
  constexpr cp_order_t __failing = cp_reading_(_Order);
  if constexpr (_Op == cp_load_) return CP_SCOPED_(load, _n, __p, _Order);
  else if constexpr (_Op == cp_store_) return CP_SCOPED_(store, _n, __p, __value, _Order), __value;
  else if constexpr (_Op == cp_add_) CP_FETCH_(fetch_add)
  else if constexpr (_Op == cp_min_) CP_FETCH_(fetch_min)
  else if constexpr (_Op == cp_max_) CP_FETCH_(fetch_max)
  else if constexpr (_Op == cp_bit_and_) CP_FETCH_(fetch_and)
  else if constexpr (_Op == cp_bit_or_) CP_FETCH_(fetch_or)
  else if constexpr (_Op == cp_bit_xor_) CP_FETCH_(fetch_xor)
  else if constexpr (_Op == cp_exchange_) return CP_SCOPED_(exchange, _n, __p, __value, _Order);
  else return CP_SCOPED_(compare_exchange_strong, , __p, &__expected, __value, _Order, __failing), __expected;
}
#undef __atomic_compare_exchange_strong
#undef CP_FETCH_
#undef CP_SCOPED_

#endif
// clang-format on

template <cp_op_ _Op, cp_order_t _Order, cp_scope_t _Scope, class _T>
CP_INLINE_ _T cp_atomic_(_T* __p, _T __value = 0, _T __expected = 0) {
  static_assert(sizeof(_T) == 4 || sizeof(_T) == 8, "atomics take numbers of 32 or 64 bits");
  static_assert(cp_is_integer_<_T>() || _Op == cp_add_, "only cp_atomic_add takes floating-point numbers");
  static_assert(_Op != cp_load_ || _Order == cp_reading_(_Order), "a load cannot release");
  static_assert(_Op != cp_store_ || (_Order != CP_ORDER_ACQUIRE && _Order != CP_ORDER_ACQ_REL),
                "a store cannot acquire");
  return cp_perform_<_Op, _Order, _Scope>(__p, __value, __expected);
}

// Like the atomics with no template arguments, these take 32- and 64-bit integers in global or shared memory,
// add also takes float and double, and they return the old value.

template <cp_order_t _Order, cp_scope_t _Scope, class _T>
CP_INLINE_ _T cp_atomic_load(const _T* __p) {
  return cp_atomic_<cp_load_, _Order, _Scope>(const_cast<_T*>(__p));
}

template <cp_order_t _Order, cp_scope_t _Scope, class _T>
CP_INLINE_ void cp_atomic_store(_T* __p, cp_same_<_T> __value) {
  cp_atomic_<cp_store_, _Order, _Scope>(__p, __value);
}

template <cp_order_t _Order, cp_scope_t _Scope, class _T>
CP_INLINE_ _T cp_atomic_compare_exchange(_T* __p, cp_same_<_T> __expected, cp_same_<_T> __desired) {
  return cp_atomic_<cp_compare_exchange_, _Order, _Scope>(__p, __desired, __expected);
}

#define CP_UPDATE_(name, op)                                \
  template <cp_order_t _Order, cp_scope_t _Scope, class _T> \
  CP_INLINE_ _T name(_T* __p, cp_same_<_T> __value) {       \
    return cp_atomic_<op, _Order, _Scope>(__p, __value);    \
  }
CP_UPDATE_(cp_atomic_add, cp_add_)
CP_UPDATE_(cp_atomic_min, cp_min_)
CP_UPDATE_(cp_atomic_max, cp_max_)
CP_UPDATE_(cp_atomic_and, cp_bit_and_)
CP_UPDATE_(cp_atomic_or, cp_bit_or_)
CP_UPDATE_(cp_atomic_xor, cp_bit_xor_)
CP_UPDATE_(cp_atomic_exchange, cp_exchange_)
#undef CP_UPDATE_

// Signal and wait

// Its time may fall behind the true time, but never runs ahead of it.
struct cp_clock_ {
#ifdef __CP_SPIRV__
  // SPIR-V has no clock that drivers implement, so this counts work: 64 rounds that each wait for the one
  // before, and take four cycles or more. At 8 GHz that would be 32 ns.
  uint64_t __nanoseconds = 0;
  volatile uint32_t __state = 1;
#endif

  // Lets a little time pass, and returns the time in nanoseconds.
  CP_INLINE_ uint64_t __tick() {
#if defined(CP_PTX_)
    uint64_t __now;
    asm volatile("nanosleep.u32 64; mov.u64 %0, %%globaltimer;" : "=l"(__now));
    return __now;
#elif defined(__CP_HOST__)
    return __cp_yield();
#elif defined(__CP_SPIRV__)
    uint32_t __x = __state;
    for (int __round = 0; __round < 64; ++__round) __x = __x * __x ^ 0x9e3779b9;
    __state = __x;
    return __nanoseconds += 32;
#elif defined(CP_AMD_)
    __builtin_amdgcn_s_sleep(1);
    return 10 * (uint64_t)__ockl_steadyctr_u64();  // It counts at 100 MHz at most.
#else
    return 0;  // A pass for host code only parses this.
#endif
  }
};

// Sets the flag. Whoever sees that in cp_wait, on any device, also sees the caller's earlier writes.
CP_INLINE_ void cp_signal(uint32_t* __flag, uint32_t __value) {
  cp_atomic_store<CP_ORDER_RELEASE, CP_SCOPE_SYSTEM>(__flag, __value);
}

// True once the flag is `value` or more. False if it is still less after at least `timeout_ns`.
CP_INLINE_ bool cp_wait(const uint32_t* __flag, uint32_t __value, uint64_t __timeout_ns) {
  if (cp_atomic_load<CP_ORDER_ACQUIRE, CP_SCOPE_SYSTEM>(__flag) >= __value) return true;
  cp_clock_ __clock;
  // The time is read before the flag, so a thread that was held up still sees a signal that came meanwhile.
  for (const uint64_t __start = __clock.__tick();;) {
    const bool __late = __clock.__tick() - __start >= __timeout_ns;
    if (cp_atomic_load<CP_ORDER_ACQUIRE, CP_SCOPE_SYSTEM>(__flag) >= __value) return true;
    if (__late) return false;
  }
}
