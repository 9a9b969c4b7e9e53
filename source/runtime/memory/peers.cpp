#include "runtime/memory/peers.hpp"

#include "generated/runtime_api.hpp"
#include "runtime/context.hpp"

namespace cp::runtime {

Peers::Peers(const Context& context) : context_(context) {
  const bool offline = context.device(0).offline();
  for (uint32_t device = 0; device < context.size(); ++device) {
    for (uint32_t peer = 0; peer < context.size(); ++peer) {
      Link& link = links_.emplace_back(Link{.accessible = true, .free = true, .atomics = true});
      if (device != peer) link = offline ? Link{} : context.device(device).link_to(context.device(peer));
      access_.push_back(link.free ? std::make_shared<PeerAccess>() : nullptr);
    }
  }
}

size_t Peers::place_of(uint32_t device, uint32_t peer) const {
  return size_t{device} * context_.size() + peer;
}

std::shared_ptr<PeerAccess> Peers::access(uint32_t device, uint32_t peer) const {
  const std::scoped_lock lock(mutex_);
  return access_[place_of(device, peer)];
}

void Peers::set(uint32_t device, uint32_t peer, bool on) {
  const Device& from = context_.device(device);
  const Link& link = links_[place_of(device, peer)];
  if (device == peer && !on)
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, from.label(), " always reaches its own memory");
  if (on && !link.accessible) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, from.label(), " cannot reach the memory of ",
         context_.device(peer).label(), "; copies between them are staged");
  }
  std::shared_ptr<PeerAccess> next;
  if (on)
    next =
        link.free ? std::make_shared<PeerAccess>() : context_.runtime(device)->reach(context_.runtime(peer));
  const std::scoped_lock lock(mutex_);
  access_[place_of(device, peer)].swap(next);
}

policy::Policy policies_of(const Device& device, bool remote) {
  if (!device.has(CP_FEATURE_OPERAND_POLICIES)) return {};
  const policy::Policy own = device.toolchain().supported_policies(device.info().target);
  if (own == policy::Policy{}) return own;
  // Only a policy line can give a share its percentage.
  const cp_access_flags_t mask = (remote ? device.info().remote_policies : ~0U) & ~policy::share_bits;
  return {(own.load & mask) | CP_ACCESS_BEST_EFFORT, (own.store & mask) | CP_ACCESS_BEST_EFFORT};
}

cp_access_flags_t narrow(cp_access_flags_t wanted, cp_access_flags_t offered, const Device& device,
                         const char* side, const char* place) {
  const cp_access_flags_t missing = policy::requests(wanted) & ~offered;
  if (!missing) return wanted;
  const std::string cause = cat("the ", side, " of ", device.label(), " cannot be ",
                                policy::flags_to_string(missing), " on ", place);
  if (!(wanted & CP_ACCESS_BEST_EFFORT) || (missing & CP_ACCESS_VOLATILE))
    fail(CP_RESULT_ERROR_UNSUPPORTED, cause, "; there it offers ",
         policy::flags_to_string(policy::requests(offered)));
  write_log(CP_LOG_LEVEL_INFO, cause, ", so best_effort leaves that out");
  return wanted & ~missing;
}

void api::context_get_peer_info(Context& context, Device& device, Device& peer, cp_peer_info_t& info) {
  const bool direct = context.peers().access(context.index_of(&device), context.index_of(&peer)) != nullptr;
  const Link& link = context.peers().link(context.index_of(&device), context.index_of(&peer));
  const policy::Policy policies = link.accessible ? policies_of(device, &device != &peer) : policy::Policy{};
  info = {link.accessible, direct, link.atomics, policies.load, policies.store};
}

void api::context_set_peer_access(Context& context, Device& device, Device& peer, bool on) {
  context.peers().set(context.index_of(&device), context.index_of(&peer), on);
}

}  // namespace cp::runtime
