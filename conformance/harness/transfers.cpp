#include "harness/transfers.hpp"

namespace conformance {

std::ostream& operator<<(std::ostream& out, const Policies& policies) {
  const auto name = [](cp_access_flags_t flag) {
    return flag ? enum_name("cp_access_flags_t", flag) : "none";
  };
  return out << "loads " << name(policies.loads) << ", stores " << name(policies.stores);
}

Policies transfer_policies(cp_device_handle_t of) {
  Policies policies;
  must(cpDeviceGetPolicies(of, CP_POLICY_SITE_TRANSFER, &policies.loads, &policies.stores));
  return policies;
}

cp_peer_info_t peer_info(size_t device_index, size_t peer_index) {
  cp_peer_info_t info{};
  must(cpContextGetPeerInfo(context(), device(device_index), device(peer_index), &info));
  return info;
}

std::vector<cp_access_flags_t> each_flag(cp_access_kind_t side) {
  std::vector<cp_access_flags_t> flags = {0};
  for (const PolicyFlag& flag : all_policy_flags()) {
    if (flag.side == side) flags.push_back(flag.flag);
  }
  return flags;
}

std::vector<Policies> each_pair() {
  std::vector<Policies> pairs;
  for (const cp_access_flags_t loads : each_flag(CP_ACCESS_KIND_LOAD)) {
    for (const cp_access_flags_t stores : each_flag(CP_ACCESS_KIND_STORE)) pairs.push_back({loads, stores});
  }
  return pairs;
}

Policies some_policies() {
  Policies common{~0U, ~0U};
  for (cp_device_handle_t one : devices()) {
    common.loads &= transfer_policies(one).loads;
    common.stores &= transfer_policies(one).stores;
  }
  const auto pick = [](cp_access_flags_t all) {
    return all & CP_ACCESS_STREAM ? all & CP_ACCESS_STREAM : all & -all;
  };
  return {pick(common.loads), pick(common.stores)};
}

Need policies_on_transfers() {
  if (has(CP_FEATURE_TRANSFER_POLICIES) && !(some_policies().loads && some_policies().stores))
    return {false, "a policy for a transfer's loads and one for its stores"};
  return CP_FEATURE_TRANSFER_POLICIES;
}

PeerAccess::PeerAccess(bool on) {
  if (!has(CP_FEATURE_PEER_ACCESS)) return;
  for (size_t from = 0; from < devices().size(); ++from) {
    for (size_t to = 0; to < devices().size(); ++to) {
      const cp_peer_info_t info = peer_info(from, to);
      if (from == to || !info.accessible) continue;
      pairs_.push_back({device(from), device(to), info.direct});
      must(cpContextSetPeerAccess(context(), device(from), device(to), on));
    }
  }
}

PeerAccess::~PeerAccess() {
  for (const Pair& pair : pairs_) cpContextSetPeerAccess(context(), pair.device, pair.peer, pair.was_on);
}

}  // namespace conformance
