#include "runtime/transfer/route.hpp"

#include "runtime/memory/sharing.hpp"

namespace cp::runtime {
namespace {

// The source or the destination, as a queue sees it.
struct Side {
  Side(Queue& queue, const void* pointer) {
    Context& context = queue.context();
    const cp_memory_info_t info = context.memory().describe(pointer);
    kind = info.kind;
    if (kind != CP_MEMORY_KIND_DEVICE || !info.device) return;
    const uint32_t owner = context.index_of(&selected<Device>(info.device));
    const Sharing* sharing = context.memory().sharing_around(pointer);
    // Another process's memory is mapped for the device that imported it alone.
    const bool imported = sharing && sharing->imported;
    if (owner != queue.index() && !imported) access = context.peers().access(queue.index(), owner);
    device = access ? queue.index() : owner;
    remote = access || (imported && sharing->remote);
  }

  bool kernels_reach(const Device& from) const {
    if (kind == CP_MEMORY_KIND_PAGEABLE) return from.has(CP_FEATURE_PAGEABLE_ACCESS);
    return kind != CP_MEMORY_KIND_DEVICE || device;
  }

  // Narrows `wanted` to the flags that kernels on `from` can honour on this memory.
  cp_access_flags_t policy_on(const Device& from, cp_access_flags_t wanted, bool stores) const {
    const char* side = stores ? "stores" : "loads";
    if (!kernels_reach(from)) {
      return narrow(wanted, 0, from, side,
                    kind == CP_MEMORY_KIND_PAGEABLE ? "pageable memory, which its kernels do not reach"
                                                    : "the memory of a device outside the context");
    }
    if (!remote) return wanted;
    const policy::Policy offered = policies_of(from, true);
    return narrow(wanted, stores ? offered.store : offered.load, from, side, "another device's memory");
  }

  cp_memory_kind_t kind;
  std::optional<uint32_t> device;  // The device that must access it; empty if any may.
  bool remote = false;
  std::shared_ptr<PeerAccess> access;
};

Mover mover_for(Context& context, uint32_t device, const policy::Policy& policy) {
  return {device, asks(policy) ? &context.transfer_builds().get(device, policy) : nullptr};
}

}  // namespace

Route Route::of_copy(Queue& queue, const Rows& to, const Rows& from, const policy::Policy& policy) {
  Context& context = queue.context();
  if (!asks(policy) && context.size() == 1) return Route({0});
  const Side source(queue, from.start);
  const Side destination(queue, to.start);
  const uint32_t reader = source.device.value_or(destination.device.value_or(queue.index()));
  const uint32_t writer = destination.device.value_or(reader);
  const policy::Policy held{source.policy_on(context.device(reader), policy.load, false),
                            destination.policy_on(context.device(writer), policy.store, true)};
  const auto driver_reaches = [&](uint32_t device) {
    return device == queue.index() ||
           (to.height == 1 && context.peers().link(queue.index(), device).driver_stages);
  };
  const auto choose = [&] {
    if (!asks(held) && driver_reaches(reader) && driver_reaches(writer)) return Route({queue.index()});
    const bool reached = !asks(held) || (source.kernels_reach(context.device(reader)) &&
                                         destination.kernels_reach(context.device(reader)));
    if (reader == writer && reached) return Route(mover_for(context, writer, held));
    Route staged(mover_for(context, writer, {.store = held.store}));
    staged.reader_ = mover_for(context, reader, {.load = held.load});
    return staged;
  };
  Route route = choose();
  route.access_ = {source.access, destination.access};
  return route;
}

Route Route::of_fill(Queue& queue, const Rows& to, cp_access_flags_t stores) {
  Context& context = queue.context();
  if (!policy::requests(stores) && context.size() == 1) return Route({0});
  const Side destination(queue, to.start);
  const uint32_t writer = destination.device.value_or(queue.index());
  Route route(
      mover_for(context, writer, {.store = destination.policy_on(context.device(writer), stores, true)}));
  route.access_[0] = destination.access;
  return route;
}

void Route::keep_for_capture(Queue& queue) const {
  if (writer_.kernels) writer_.kernels->keep_for_capture(queue);
  if (reader_ && reader_->kernels) reader_->kernels->keep_for_capture(queue);
}

void Route::copy(Queue& queue, const Rows& to, const Rows& from) const {
  keep_for_capture(queue);
  if (stays_on(queue)) return writer_.copy(queue, to, from);
  if (reader_) return queue.staging().copy(to, from, *reader_, writer_);
  queue.staging().run_on(writer_.device, [&](Queue& helper) { writer_.copy(helper, to, from); });
}

void Route::fill(Queue& queue, const Rows& to, std::string_view pattern) const {
  keep_for_capture(queue);
  if (stays_on(queue)) return writer_.fill(queue, to, pattern);
  queue.staging().run_on(writer_.device, [&](Queue& helper) { writer_.fill(helper, to, pattern); });
}

}  // namespace cp::runtime
