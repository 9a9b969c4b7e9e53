// Frees: how a block gets back to the pool or the driver. If work may be in flight, the block is first
// "pending", until everything that was enqueued before the free has ended.
#include "runtime/memory/ranges.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::runtime {

void Memory::free(void* pointer) {
  if (in_flight_.idle()) {
    const std::scoped_lock lock(lock_);
    if (Block* block = recent_slot(pointer); block && block->pointer == pointer && block->used) {
      if (Pool& pool = pools_[*block->device]; pool.has_room_for(*block)) {
        pool.info.used_bytes -= block->size;
        return pool.keep(*block);
      }
    }
  }
  free_carefully(pointer, true);
}

void Memory::free_in(Queue& queue, void* pointer) {
  if (queue.is_captured()) {
    fail(CP_RESULT_ERROR_UNSUPPORTED,
         "the queue's stream is being captured, and a free cannot be a part of the graph");
  }
  free_carefully(pointer, false);
}

void Memory::free_carefully(void* pointer, bool may_wait) {
  const bool may_call_driver = !in_host_function();
  bool unused = may_call_driver && in_flight_.idle();
  std::unique_lock lock(lock_);
  Block* block = &find_start(pointer, false);
  // Wait instead of leaving borrowed memory pending, since its owner may reuse it as soon as this returns.
  if (!unused && may_wait && may_call_driver && block->is_borrowed()) {
    lock.unlock();
    unused = in_flight_.wait(in_flight_.now());
    lock.lock();
    block = &find_start(pointer, false);
  }
  if (block->pooled) pools_[*block->device].info.used_bytes -= block->size;
  if (unused || block->origin == Block::Origin::imported) return settle(*block, lock);

  const uint32_t device = *block->device;
  pools_[device].begin_pending(*block);
  block->next = std::exchange(undated_, block);
  ++pending_count_;
  lock.unlock();
  if (!may_call_driver) return;
  collect();
  if (may_wait) limit_pending(device);
}

void Memory::unregister_host(void* pointer) {
  std::unique_lock lock(lock_);
  find_start(pointer, true);
  lock.unlock();
  if (!in_flight_.wait(in_flight_.now())) {
    fail(CP_RESULT_ERROR_UNSUPPORTED,
         "a queue's stream is being captured, so libcp cannot wait for the work that may use the range");
  }
  lock.lock();
  settle(find_start(pointer, true), lock);
}

void Memory::settle(Block& block, std::unique_lock<SpinLock>& lock) {
  const uint32_t device = block.device.value_or(0);
  Pool& pool = pools_[device];
  if (pool.may_keep(block)) {
    const uint64_t limit = pool.info.limit_bytes;
    const bool over = !pool.has_room_for(block);
    pool.keep(block);
    lock.unlock();
    if (over) evict(device, limit);
    return;
  }
  const Block removed = remove(block);
  lock.unlock();
  give_back(removed);
}

void Memory::evict(uint32_t device, uint64_t keep_bytes) {
  for (;;) {
    std::unique_lock lock(lock_);
    if (pools_[device].info.cached_bytes <= keep_bytes) return;
    const Block removed = remove(pools_[device].take_stalest());
    lock.unlock();
    give_back(removed);
  }
}

void Memory::give_back(const Block& block) const {
  if (block.origin == Block::Origin::allocated && !block.sharing)
    context_.runtime(*block.device)->free(block.kind, block.pointer, block.size);
}

void Memory::end_pending(Block& block) {
  pools_[*block.device].end_pending(block);
  --pending_count_;
}

void Memory::settle_pending(Block& block, std::unique_lock<SpinLock>& lock) noexcept {
  end_pending(block);
  finish("freeing memory", [&] { settle(block, lock); });
  lock.lock();
}

void Memory::collect() noexcept {
  if (!has_pending()) return;
  std::unique_lock lock(lock_);
  Block* undated = std::exchange(undated_, nullptr);
  lock.unlock();
  const InFlight::Moment moment = undated ? in_flight_.now() : in_flight_.poll();
  lock.lock();
  while (undated) {
    Block& block = *std::exchange(undated, undated->next);
    if (moment <= in_flight_.passed()) {
      settle_pending(block, lock);
      continue;
    }
    try {
      pending_.add(block, moment);
    } catch (const std::bad_alloc&) {
      block.next = std::exchange(undated_, &block);  // The next call tries again.
    }
  }
  while (Block* block = pending_.take_oldest(in_flight_.passed())) settle_pending(*block, lock);
}

void Memory::limit_pending(uint32_t device) {
  for (;;) {
    std::unique_lock lock(lock_);
    const InFlight::Moment oldest = pending_.oldest();
    if (!oldest || !pools_[device].has_too_much_pending()) return;
    lock.unlock();
    if (!in_flight_.wait(oldest)) return;
    collect();
  }
}

void Memory::wait_for_pending() {
  collect();
  std::unique_lock lock(lock_);
  const InFlight::Moment newest = pending_.newest();
  lock.unlock();
  in_flight_.wait(newest);
  collect();
}

// A queue runs its commands in order, so it may reuse a pending block that only its own earlier commands use.
void* Memory::allocate_in(Queue& queue, size_t size) {
  if (has_pending() && !queue.is_captured()) {
    const InFlight::Moment passed = in_flight_.poll(&queue);
    const std::scoped_lock lock(lock_);
    for (const size_t capacity : {Pool::rounded(size), size}) {
      Block* block = capacity >= size ? pending_.take_sized(queue.index(), capacity, passed) : nullptr;
      if (!block) continue;
      end_pending(*block);
      pools_[queue.index()].hand_out(*block, size);
      return block->pointer;
    }
  }
  return allocate(CP_MEMORY_KIND_DEVICE, queue.index(), size, 0);
}

}  // namespace cp::runtime
