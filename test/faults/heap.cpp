#include "heap.hpp"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <map>
#include <mutex>
#include <new>
#include <unordered_map>

#include "injector.hpp"

namespace faults {
namespace {

struct Block {
  uint64_t number;
  Stack stack;
};

std::mutex mutex;
using Blocks = std::unordered_map<uintptr_t, Block>;
Blocks* blocks = nullptr;  // Never destroyed: the exit frees memory too.
uint64_t next_number = 0;

// Not the address, which would hide a leak from LeakSanitizer.
uintptr_t key_of(void* pointer) { return ~reinterpret_cast<uintptr_t>(pointer); }

// The allocations of this file's own work go straight through.
thread_local bool inside = false;
struct Inside {
  Inside() { inside = true; }
  ~Inside() { inside = false; }
};

template <class Allocate>
void* watched(Allocate allocate) {
  if (inside) return allocate();
  const Inside guard;
  const Stack stack = allocating_stack();
  if (!stack[0]) return allocate();
  if (judge(Source::allocation, stack) != Verdict::pass) {
    errno = ENOMEM;
    return nullptr;
  }
  void* pointer = allocate();
  const std::scoped_lock lock(mutex);
  if (!blocks) blocks = new Blocks;
  if (pointer) (*blocks)[key_of(pointer)] = {next_number++, stack};
  return pointer;
}

void erase(void* pointer) {
  const std::scoped_lock lock(mutex);
  if (blocks) blocks->erase(key_of(pointer));
}

void forget(void* pointer) {
  if (inside || !pointer) return;
  const Inside guard;
  erase(pointer);
}

}  // namespace

size_t live_blocks() {
  const std::scoped_lock lock(mutex);
  return blocks ? blocks->size() : 0;
}

std::vector<Stack> newest_blocks(size_t count) {
  const Inside guard;
  const std::scoped_lock lock(mutex);
  std::map<uint64_t, const Stack*, std::greater<>> by_age;
  for (const auto& [key, block] : *blocks) by_age[block.number] = &block.stack;
  std::vector<Stack> stacks;
  for (const auto& [number, stack] : by_age) {
    if (stacks.size() < count) stacks.push_back(*stack);
  }
  return stacks;
}

}  // namespace faults

using faults::forget;
using faults::watched;

#pragma GCC visibility push(default)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// malloc is the sanitizer's.
void* operator new(size_t size, std::align_val_t alignment) {
  const size_t unit = std::max(static_cast<size_t>(alignment), sizeof(void*));
  void* pointer = watched([&] {
    void* memory = nullptr;
    return posix_memalign(&memory, unit, size) == 0 ? memory : nullptr;
  });
  return pointer ? pointer : throw std::bad_alloc();
}
void* operator new(size_t size) { return operator new(size, std::align_val_t{alignof(std::max_align_t)}); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return watched([&] { return std::malloc(size); });
}
void operator delete(void* pointer) noexcept { forget(pointer), std::free(pointer); }
void operator delete(void* pointer, size_t /*size*/) noexcept { operator delete(pointer); }
void operator delete(void* pointer, std::align_val_t /*alignment*/) noexcept { operator delete(pointer); }
void operator delete(void* pointer, size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(pointer);
}

#else

// The loader has its own operator new, so the place to step in is below that.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t size) noexcept {
  return watched([&] { return __libc_malloc(size); });
}
void* realloc(void* pointer, size_t size) noexcept {
  if (faults::inside) return __libc_realloc(pointer, size);
  return watched([&] { return faults::erase(pointer), __libc_realloc(pointer, size); });
}
void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return watched([&] { return __libc_memalign(alignment, size); });
}
int posix_memalign(void** pointer, size_t alignment, size_t size) noexcept {
  *pointer = aligned_alloc(alignment, size);
  return *pointer ? 0 : ENOMEM;
}
void free(void* pointer) noexcept { forget(pointer), __libc_free(pointer); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)

#endif
#pragma GCC visibility pop
