// A symmetric heap for the ranks of one machine, on cpMemExport and cpMemImport. It is no part of the ABI.
//
// Each rank makes a Heap of the same size and sends its ticket() to all the others, by any means; then each
// calls open(). Kernels take view() by value, and reach other ranks with <cp/kernel.h>. docs/transfers.md has
// the rules.
#ifndef CP_HEAP_HPP
#define CP_HEAP_HPP

#include <cp/heap_type.h>

#include <cp/cp.hpp>
#include <cstring>

namespace cp {
inline namespace v1 {

// Plain bytes, which may travel as they are.
struct HeapTicket {
  uint64_t heap_bytes;
  uint64_t size;
  std::array<unsigned char, 256> bytes;
};

// What kernels will do on the heap of any rank.
struct HeapUse {
  cp_access_flags_t loads = 0;  // Every flag that their loads may have.
  cp_access_flags_t stores = 0;
  bool atomics = false;  // cp_signal and cp_wait need none.
};

class Heap {
 public:
  static constexpr size_t most_ranks = sizeof(cp_heap_t::bases) / sizeof(uint64_t);

  // The memory is zero. `policy` is the allocation's own, as in cp_memory_desc_t.
  Heap(const Context& context, Device device, size_t bytes, cp_access_flags_t policy = 0)
      : context_(context),
        device_(device),
        own_(context, bytes, {nullptr, CP_MEMORY_KIND_DEVICE, device.get(), policy, CP_MEMORY_EXPORTABLE}) {
    if (bytes == 0) refuse("a heap needs at least one byte");
    const Queue queue(context, device);
    queue.fill(own_, 0);
    queue.wait();
  }
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  // Every other rank must have closed its heap by now.
  ~Heap() { close(); }

  HeapTicket ticket() const {
    const void* bytes = nullptr;
    size_t size = 0;
    check(cpMemExport(context_.get(), own_.data(), &bytes, &size));
    HeapTicket ticket{own_.bytes(), size, {}};
    std::memcpy(ticket.bytes.data(), bytes, size);
    return ticket;
  }

  // `tickets` has one for each rank, this one's too. If `use` does not hold on the heap of every rank, this
  // fails with UNSUPPORTED, so kernels need not tell ranks apart. After a failure the heap is closed.
  void open(uint32_t rank, const std::vector<HeapTicket>& tickets, const HeapUse& use = {}) {
    if (view_.size) refuse("the heap is already open");
    if (tickets.size() > most_ranks)
      refuse("a heap has at most 16 ranks, not " + std::to_string(tickets.size()));
    if (rank >= tickets.size() || tickets[rank].bytes != ticket().bytes)
      refuse("the ticket of rank " + std::to_string(rank) + " is not this heap's own");
    require_offered(use);
    view_.rank = rank;
    try {
      for (; view_.size < tickets.size(); ++view_.size) {
        const void* base = view_.size == rank ? own_.data() : import(tickets[view_.size], use);
        view_.bases[view_.size] = reinterpret_cast<uintptr_t>(base);
      }
    } catch (const Exception& error) {
      const std::string message = "the heap of rank " + std::to_string(view_.size) + ": " + error.what();
      close();
      throw Exception(error.result(), message);
    }
  }

  // Waits for the context's work so far, and unmaps the other ranks' heaps.
  void close() noexcept {
    for (uint32_t rank = 0; rank < view_.size; ++rank) {
      if (rank != view_.rank) cpMemFree(context_.get(), reinterpret_cast<void*>(view_.bases[rank]));
    }
    view_ = {};
  }

  const cp_heap_t& view() const {
    if (!view_.size) refuse("the heap is not open");
    return view_;
  }

  // Ranks that make the same calls in the same order get the same places. They last as long as the heap.
  template <class Element>
  Element* allocate(size_t count) {
    constexpr size_t alignment = 256;
    static_assert(alignof(Element) <= alignment);
    const size_t start = (used_ + alignment - 1) / alignment * alignment;
    if (start > own_.bytes() || count > (own_.bytes() - start) / sizeof(Element)) {
      throw Exception(CP_RESULT_ERROR_OUT_OF_MEMORY,
                      "a heap of " + std::to_string(own_.bytes()) + " bytes, with " + std::to_string(used_) +
                          " in use, has no room for " + std::to_string(count) + " more elements");
    }
    used_ = start + count * sizeof(Element);
    return reinterpret_cast<Element*>(own_.data() + start);
  }

  // The same place in the heap of `rank`, for copies and fills.
  template <class Element>
  Element* translate(Element* pointer, uint32_t rank) const {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(pointer) - view().bases[view_.rank];
    if (offset >= own_.bytes()) refuse("the pointer is not in this rank's heap");
    if (rank >= view_.size) refuse("the heap has no rank " + std::to_string(rank));
    return reinterpret_cast<Element*>(view_.bases[rank] + offset);
  }

 private:
  [[noreturn]] static void refuse(const std::string& cause) {
    throw Exception(CP_RESULT_ERROR_INVALID_ARGUMENT, cause);
  }

  // cpMemImport does this for the other ranks.
  void require_offered(const HeapUse& use) const {
    HeapUse offered;
    check(cpDeviceGetPolicies(device_.get(), CP_POLICY_SITE_OPERAND, &offered.loads, &offered.stores));
    const auto lacking = [](cp_access_flags_t wanted, cp_access_flags_t given) {
      return wanted & ~given & (wanted & CP_ACCESS_BEST_EFFORT ? cp_access_flags_t{CP_ACCESS_VOLATILE} : ~0U);
    };
    const cp_access_flags_t loads = lacking(use.loads, offered.loads);
    const cp_access_flags_t missing = loads ? loads : lacking(use.stores, offered.stores);
    if (!missing) return;
    const char* flag =
        detail::fetch<const char*>(cpGetEnumName, "cp_access_flags_t", missing & (0 - missing));
    throw Exception(CP_RESULT_ERROR_UNSUPPORTED, std::string(loads ? "the loads of " : "the stores of ") +
                                                     device_.target() + " cannot be " + flag);
  }

  void* import(const HeapTicket& ticket, const HeapUse& use) const {
    if (ticket.heap_bytes != own_.bytes())
      refuse("it has " + std::to_string(ticket.heap_bytes) + " bytes, and this one " +
             std::to_string(own_.bytes()));
    if (ticket.size > ticket.bytes.size()) refuse("its ticket is damaged");
    const cp_import_desc_t desc{nullptr,   ticket.bytes.data(), ticket.size, device_.get(),
                                use.loads, use.stores,          use.atomics};
    return detail::fetch<void*>(cpMemImport, context_.get(), &desc);
  }

  Context context_;
  Device device_;
  Buffer<char> own_;
  size_t used_ = 0;
  cp_heap_t view_{};
};

}  // namespace v1
}  // namespace cp

#endif
