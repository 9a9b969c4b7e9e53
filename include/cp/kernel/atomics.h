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

enum class cp_op_ { load, store, add, min, max, bit_and, bit_or, bit_xor, exchange, compare_exchange };

// These are functions, since builds keep every variable, and would list a constant among the program's.
template <class T>
CP_INLINE_ constexpr bool cp_is_integer_() {
  return (T)0.5 == 0;
}
template <class T>
CP_INLINE_ constexpr bool cp_is_signed_() {
  return (T)-1 < (T)1;
}

// What a compare-exchange that fails, and so only reads, has of an order.
CP_INLINE_ constexpr cp_order_t cp_reading_(cp_order_t order) {
  return order == CP_ORDER_RELEASE ? CP_ORDER_RELAXED : order == CP_ORDER_ACQ_REL ? CP_ORDER_ACQUIRE : order;
}

// Each kind of target has its own cp_perform_. It returns the old value, or for a store the new one.

// clang-format off
#if defined(CP_PTX_)

#define CP_SCOPED_(head, ...)                                                                    \
  if constexpr (Scope == CP_SCOPE_BLOCK) asm volatile(head ".cta" __VA_ARGS__ : "memory");       \
  else if constexpr (Scope == CP_SCOPE_DEVICE) asm volatile(head ".gpu" __VA_ARGS__ : "memory"); \
  else asm volatile(head ".sys" __VA_ARGS__ : "memory");
#define CP_READS_(head, ...)                                                                         \
  if constexpr (cp_reading_(Order) == CP_ORDER_RELAXED) { CP_SCOPED_(head ".relaxed", __VA_ARGS__) } \
  else { CP_SCOPED_(head ".acquire", __VA_ARGS__) }
// `op` ends with the letter of PTX's type; `narrow` and `wide` are the constraints of its registers.
#define CP_ATOM_(op, narrow, wide)                                                          \
  if constexpr (sizeof(T) == 4) { CP_READS_("atom", op "32 %0, [%1], %0;" : "+" narrow(value) : "l"(p)) } \
  else { CP_READS_("atom", op "64 %0, [%1], %0;" : "+" wide(value) : "l"(p)) }

template <cp_op_ Op, cp_order_t Order, cp_scope_t Scope, class T>
CP_INLINE_ T cp_perform_(T* p, T value, T expected) {
  // The instruction takes only the acquiring half of an order. The releasing half is a fence before it.
  if constexpr (Order == CP_ORDER_SEQ_CST) { CP_SCOPED_("fence.sc", ";" : :) }
  else if constexpr (Order >= CP_ORDER_RELEASE) { CP_SCOPED_("fence.acq_rel", ";" : :) }

  constexpr bool wide = sizeof(T) == 8;
  if constexpr (Op == cp_op_::load && wide) { CP_READS_("ld", ".b64 %0, [%1];" : "=l"(value) : "l"(p)) }
  else if constexpr (Op == cp_op_::load) { CP_READS_("ld", ".b32 %0, [%1];" : "=r"(value) : "l"(p)) }
  else if constexpr (Op == cp_op_::store && wide) { CP_SCOPED_("st.relaxed", ".b64 [%0], %1;" : : "l"(p), "l"(value)) }
  else if constexpr (Op == cp_op_::store) { CP_SCOPED_("st.relaxed", ".b32 [%0], %1;" : : "l"(p), "r"(value)) }
  else if constexpr (!cp_is_integer_<T>()) { CP_ATOM_(".add.f", "f", "d") }
  else if constexpr (Op == cp_op_::add) { CP_ATOM_(".add.u", "r", "l") }
  else if constexpr (Op == cp_op_::min && cp_is_signed_<T>()) { CP_ATOM_(".min.s", "r", "l") }
  else if constexpr (Op == cp_op_::min) { CP_ATOM_(".min.u", "r", "l") }
  else if constexpr (Op == cp_op_::max && cp_is_signed_<T>()) { CP_ATOM_(".max.s", "r", "l") }
  else if constexpr (Op == cp_op_::max) { CP_ATOM_(".max.u", "r", "l") }
  else if constexpr (Op == cp_op_::bit_and) { CP_ATOM_(".and.b", "r", "l") }
  else if constexpr (Op == cp_op_::bit_or) { CP_ATOM_(".or.b", "r", "l") }
  else if constexpr (Op == cp_op_::bit_xor) { CP_ATOM_(".xor.b", "r", "l") }
  else if constexpr (Op == cp_op_::exchange) { CP_ATOM_(".exch.b", "r", "l") }
  else if constexpr (wide) { CP_READS_("atom", ".cas.b64 %0, [%1], %2, %0;" : "+l"(value) : "l"(p), "l"(expected)) }
  else { CP_READS_("atom", ".cas.b32 %0, [%1], %2, %0;" : "+r"(value) : "l"(p), "r"(expected)) }
  (void)expected;
  return value;
}
#undef CP_ATOM_
#undef CP_READS_
#undef CP_SCOPED_

#elif defined(__CP_SPIRV__)

// SPIR-V has a bit for each order, in the same sequence.
CP_INLINE_ constexpr int cp_semantics_(cp_order_t order) {
  return order == CP_ORDER_RELAXED ? __cp_relaxed : 1 << (order - 1) | __cp_all_memory;
}

template <cp_op_ Op, cp_order_t Order, cp_scope_t Scope, class T>
CP_INLINE_ T cp_perform_(T* p, T value, T expected) {
  constexpr int scope = Scope == CP_SCOPE_BLOCK ? __cp_workgroup : Scope == CP_SCOPE_DEVICE ? __cp_device : __cp_system;
  constexpr int order = cp_semantics_(Order), failing = cp_semantics_(cp_reading_(Order));
  if constexpr (Op == cp_op_::load) return __spirv_AtomicLoad(p, scope, order);
  else if constexpr (Op == cp_op_::store) return __spirv_AtomicStore(p, scope, order, value), value;
  else if constexpr (!cp_is_integer_<T>()) {  // Not every driver has the extension that adds these.
    typedef typename cp_word_<sizeof(T)>::type Bits;
    for (Bits old = __spirv_AtomicLoad((Bits*)p, scope, __cp_relaxed);;) {
      const Bits sum = __builtin_bit_cast(Bits, __builtin_bit_cast(T, old) + value);
      const Bits seen = __spirv_AtomicCompareExchange((Bits*)p, scope, order, __cp_relaxed, sum, old);
      if (seen == old) return __builtin_bit_cast(T, old);
      old = seen;
    }
  }
  else if constexpr (Op == cp_op_::add) return __spirv_AtomicIAdd(p, scope, order, value);
  else if constexpr (Op == cp_op_::min && cp_is_signed_<T>()) return __spirv_AtomicSMin(p, scope, order, value);
  else if constexpr (Op == cp_op_::min) return __spirv_AtomicUMin(p, scope, order, value);
  else if constexpr (Op == cp_op_::max && cp_is_signed_<T>()) return __spirv_AtomicSMax(p, scope, order, value);
  else if constexpr (Op == cp_op_::max) return __spirv_AtomicUMax(p, scope, order, value);
  else if constexpr (Op == cp_op_::bit_and) return __spirv_AtomicAnd(p, scope, order, value);
  else if constexpr (Op == cp_op_::bit_or) return __spirv_AtomicOr(p, scope, order, value);
  else if constexpr (Op == cp_op_::bit_xor) return __spirv_AtomicXor(p, scope, order, value);
  else if constexpr (Op == cp_op_::exchange) return __spirv_AtomicExchange(p, scope, order, value);
  else return __spirv_AtomicCompareExchange(p, scope, order, failing, value, expected);
}

#else

#ifdef __CP_HOST__  // Its atomics all hold across the system.
#define CP_SCOPED_(name, host_suffix, ...) __atomic_##name##host_suffix(__VA_ARGS__)
#define __atomic_compare_exchange_strong(p, expected, value, ...) \
  __atomic_compare_exchange_n(p, expected, value, false, __VA_ARGS__)
#else
#define CP_SCOPED_(name, host_suffix, ...)                                                \
  __hip_atomic_##name(__VA_ARGS__, Scope == CP_SCOPE_BLOCK    ? __HIP_MEMORY_SCOPE_WORKGROUP \
                                   : Scope == CP_SCOPE_DEVICE ? __HIP_MEMORY_SCOPE_AGENT     \
                                                              : __HIP_MEMORY_SCOPE_SYSTEM)
#endif

// On pinned, managed or a peer's memory, most of AMD's integer instructions are atomic for the device alone,
// and some of its floating-point ones do nothing. A loop around a compare-exchange works there.
#if defined(__AMDGCN__) && __has_extension(clang_atomic_attributes)
// ROCm 7 makes that loop only if it is told that the memory may be of those kinds.
#define CP_FETCH_(name)                                                                              \
  {                                                                                                  \
    if constexpr (Scope != CP_SCOPE_SYSTEM && cp_is_integer_<T>()) return CP_SCOPED_(name, , p, value, Order); \
    else [[clang::atomic(fine_grained_memory, remote_memory)]] { return CP_SCOPED_(name, , p, value, Order); } \
  }
#else
#define CP_FETCH_(name) { return CP_SCOPED_(name, , p, value, Order); }
#endif

template <cp_op_ Op, cp_order_t Order, cp_scope_t Scope, class T>
CP_INLINE_ T cp_perform_(T* p, T value, T expected) {
  constexpr cp_order_t failing = cp_reading_(Order);
  if constexpr (Op == cp_op_::load) return CP_SCOPED_(load, _n, p, Order);
  else if constexpr (Op == cp_op_::store) return CP_SCOPED_(store, _n, p, value, Order), value;
  else if constexpr (Op == cp_op_::add) CP_FETCH_(fetch_add)
  else if constexpr (Op == cp_op_::min) CP_FETCH_(fetch_min)
  else if constexpr (Op == cp_op_::max) CP_FETCH_(fetch_max)
  else if constexpr (Op == cp_op_::bit_and) CP_FETCH_(fetch_and)
  else if constexpr (Op == cp_op_::bit_or) CP_FETCH_(fetch_or)
  else if constexpr (Op == cp_op_::bit_xor) CP_FETCH_(fetch_xor)
  else if constexpr (Op == cp_op_::exchange) return CP_SCOPED_(exchange, _n, p, value, Order);
  else return CP_SCOPED_(compare_exchange_strong, , p, &expected, value, Order, failing), expected;
}
#undef __atomic_compare_exchange_strong
#undef CP_FETCH_
#undef CP_SCOPED_

#endif
// clang-format on

template <cp_op_ Op, cp_order_t Order, cp_scope_t Scope, class T>
CP_INLINE_ T cp_atomic_(T* p, T value = 0, T expected = 0) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "atomics take numbers of 32 or 64 bits");
  static_assert(cp_is_integer_<T>() || Op == cp_op_::add, "only cp_atomic_add takes floating-point numbers");
  static_assert(Op != cp_op_::load || Order == cp_reading_(Order), "a load cannot release");
  static_assert(Op != cp_op_::store || (Order != CP_ORDER_ACQUIRE && Order != CP_ORDER_ACQ_REL),
                "a store cannot acquire");
  return cp_perform_<Op, Order, Scope>(p, value, expected);
}

// Like the atomics with no template arguments, these take 32- and 64-bit integers in global or shared memory,
// add also takes float and double, and they return the old value.

template <cp_order_t Order, cp_scope_t Scope, class T>
CP_INLINE_ T cp_atomic_load(const T* p) {
  return cp_atomic_<cp_op_::load, Order, Scope>(const_cast<T*>(p));
}

template <cp_order_t Order, cp_scope_t Scope, class T>
CP_INLINE_ void cp_atomic_store(T* p, cp_same_<T> value) {
  cp_atomic_<cp_op_::store, Order, Scope>(p, value);
}

template <cp_order_t Order, cp_scope_t Scope, class T>
CP_INLINE_ T cp_atomic_compare_exchange(T* p, cp_same_<T> expected, cp_same_<T> desired) {
  return cp_atomic_<cp_op_::compare_exchange, Order, Scope>(p, desired, expected);
}

#define CP_UPDATE_(name, op)                               \
  template <cp_order_t Order, cp_scope_t Scope, class T>   \
  CP_INLINE_ T name(T* p, cp_same_<T> value) {             \
    return cp_atomic_<cp_op_::op, Order, Scope>(p, value); \
  }
CP_UPDATE_(cp_atomic_add, add)
CP_UPDATE_(cp_atomic_min, min)
CP_UPDATE_(cp_atomic_max, max)
CP_UPDATE_(cp_atomic_and, bit_and)
CP_UPDATE_(cp_atomic_or, bit_or)
CP_UPDATE_(cp_atomic_xor, bit_xor)
CP_UPDATE_(cp_atomic_exchange, exchange)
#undef CP_UPDATE_

// Signal and wait

// Its time may fall behind the true time, but never runs ahead of it.
struct cp_clock_ {
#ifdef __CP_SPIRV__
  // SPIR-V has no clock that drivers implement, so this counts work: 64 rounds that each wait for the one
  // before, and take four cycles or more. At 8 GHz that would be 32 ns.
  uint64_t nanoseconds = 0;
  volatile uint32_t state = 1;
#endif

  // Lets a little time pass, and returns the time in nanoseconds.
  CP_INLINE_ uint64_t tick() {
#if defined(CP_PTX_)
    uint64_t now;
    asm volatile("nanosleep.u32 64; mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#elif defined(__CP_HOST__)
    return __cp_yield();
#elif defined(__CP_SPIRV__)
    uint32_t x = state;
    for (int round = 0; round < 64; ++round) x = x * x ^ 0x9e3779b9;
    state = x;
    return nanoseconds += 32;
#elif defined(__HIP_DEVICE_COMPILE__)
    __builtin_amdgcn_s_sleep(1);
    return 10 * (uint64_t)wall_clock64();  // It counts at 100 MHz at most.
#else
    return 0;  // hipcc's pass for the host only parses this.
#endif
  }
};

// Sets the flag. Whoever sees that in cp_wait, on any device, also sees the caller's earlier writes.
CP_INLINE_ void cp_signal(uint32_t* flag, uint32_t value) {
  cp_atomic_store<CP_ORDER_RELEASE, CP_SCOPE_SYSTEM>(flag, value);
}

// True once the flag is `value` or more. False if it is still less after at least `timeout_ns`.
CP_INLINE_ bool cp_wait(const uint32_t* flag, uint32_t value, uint64_t timeout_ns) {
  if (cp_atomic_load<CP_ORDER_ACQUIRE, CP_SCOPE_SYSTEM>(flag) >= value) return true;
  cp_clock_ clock;
  // The time is read before the flag, so a thread that was held up still sees a signal that came meanwhile.
  for (const uint64_t start = clock.tick();;) {
    const bool late = clock.tick() - start >= timeout_ns;
    if (cp_atomic_load<CP_ORDER_ACQUIRE, CP_SCOPE_SYSTEM>(flag) >= value) return true;
    if (late) return false;
  }
}
