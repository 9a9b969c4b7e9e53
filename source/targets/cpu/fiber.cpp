#include "targets/cpu/fiber.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

#include "support/error.hpp"
#include "support/files.hpp"
#include "targets/cpu/sanitizer.hpp"

// Pushes the registers that a call preserves, stores the stack pointer in `*from`, and pops them from `to`.
extern "C" void cp_switch_stacks(void** from, void* to);
// A new fiber's first return address. It calls a function with one argument, and ends backtraces.
extern "C" void cp_fiber_base();

#ifdef __x86_64__
asm(R"(
  .pushsection .text
  .globl cp_switch_stacks, cp_fiber_base
  .hidden cp_switch_stacks, cp_fiber_base
  .type cp_switch_stacks, @function
cp_switch_stacks:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  ret
  .size cp_switch_stacks, . - cp_switch_stacks
  .type cp_fiber_base, @function
cp_fiber_base:
  .cfi_startproc
  .cfi_undefined rip
  mov %r14, %rdi
  call *%r15
  ud2
  .cfi_endproc
  .size cp_fiber_base, . - cp_fiber_base
  .popsection
)");
constexpr bool can_switch = true;
#else
void cp_switch_stacks(void** /*from*/, void* /*to*/) { std::abort(); }
void cp_fiber_base() { std::abort(); }
constexpr bool can_switch = false;
#endif

namespace cp::cpu {
namespace {

// What cp_switch_stacks() pops when a fiber starts.
struct FirstFrame {
  void (*function)(Fiber*);  // r15
  Fiber* argument;           // r14
  void* other_registers[4];
  void (*return_address)();
};

constexpr size_t stack_bytes = 1 << 20;  // Twice what a thread's local variables may take.
constexpr size_t guard_bytes = 64 << 10;

// A guard splits a mapping in two, and Linux gives a process about 65,000. Further stacks go without one.
constexpr int most_guards = 8192;
std::atomic<int> guards;

}  // namespace

Fiber::Fiber() {
  if (!can_switch) fail(CP_RESULT_ERROR_UNSUPPORTED, "kernels built for debugging run only on x86-64");
  void* memory = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED)
    fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "no stack for a kernel's thread: ", system_message(errno));
  memory_ = static_cast<char*>(memory);
  madvise(memory, guard_bytes + stack_bytes, MADV_NOHUGEPAGE);  // Most use only a page or two.
  guarded_ = guards < most_guards && mprotect(memory, guard_bytes, PROT_NONE) == 0;
  guards += guarded_ ? 1 : 0;
}

Fiber::~Fiber() {
  forget_frames();
  munmap(memory_, guard_bytes + stack_bytes);
  guards -= guarded_ ? 1 : 0;
}

char* Fiber::bottom() const { return memory_ + guard_bytes; }

// Functions that never returned have left the gaps between their variables poisoned.
void Fiber::forget_frames() {
  const Sanitizer* sanitizer = Sanitizer::get();
  if (sanitizer != nullptr && own_stack_ != nullptr)
    sanitizer->unpoison(own_stack_, bottom() + stack_bytes - static_cast<char*>(own_stack_));
}

void Fiber::start(void (*body)()) {
  forget_frames();
  body_ = body;
  // The frame ends at a multiple of 16, where the stack pointer must be for a call.
  char* frame = bottom() + stack_bytes - 16 - sizeof(FirstFrame);
  own_stack_ = new (frame) FirstFrame{begin, this, {}, cp_fiber_base};
  resume();
}

void Fiber::resume() {
  const Sanitizer* sanitizer = Sanitizer::get();
  void* kept = nullptr;
  if (sanitizer != nullptr) sanitizer->start_switch(&kept, bottom(), stack_bytes);
  cp_switch_stacks(&caller_stack_, own_stack_);
  if (sanitizer != nullptr) sanitizer->finish_switch(kept, nullptr, nullptr);
}

void Fiber::begin(Fiber* fiber) {
  if (const Sanitizer* sanitizer = Sanitizer::get())
    sanitizer->finish_switch(nullptr, &fiber->caller_bottom_, &fiber->caller_size_);
  fiber->body_();
  fiber->end();
}

void Fiber::suspend() {
  const Sanitizer* sanitizer = Sanitizer::get();
  void* kept = nullptr;
  if (sanitizer != nullptr) sanitizer->start_switch(&kept, caller_bottom_, caller_size_);
  cp_switch_stacks(&own_stack_, caller_stack_);
  if (sanitizer != nullptr) sanitizer->finish_switch(kept, &caller_bottom_, &caller_size_);
}

void Fiber::end() {
  if (const Sanitizer* sanitizer = Sanitizer::get())
    sanitizer->start_switch(nullptr, caller_bottom_, caller_size_);
  cp_switch_stacks(&own_stack_, caller_stack_);
  std::abort();
}

}  // namespace cp::cpu
