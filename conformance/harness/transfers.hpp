// What the tests of transfers with policies share.
#pragma once

#include "harness/builds.hpp"

namespace conformance {

struct Policies {
  cp_access_flags_t loads = 0;
  cp_access_flags_t stores = 0;

  bool holds(const Policies& wanted) const { return !(wanted.loads & ~loads) && !(wanted.stores & ~stores); }
};
std::ostream& operator<<(std::ostream& out, const Policies& policies);

Policies transfer_policies(cp_device_handle_t of = device());
cp_peer_info_t peer_info(size_t device_index, size_t peer_index);

// No flag, and each flag that this side can have, advertised or not.
std::vector<cp_access_flags_t> each_flag(cp_access_kind_t side);
// Each of those for loads with each for stores.
std::vector<Policies> each_pair();

// An advertised flag for each side; `stream` where the device has it.
Policies some_policies();
Need policies_on_transfers();

// Turns peer access on or off for every pair that can have it, for a while.
class PeerAccess {
 public:
  explicit PeerAccess(bool on);
  PeerAccess(const PeerAccess&) = delete;
  PeerAccess& operator=(const PeerAccess&) = delete;
  ~PeerAccess();

 private:
  struct Pair {
    cp_device_handle_t device;
    cp_device_handle_t peer;
    bool was_on;
  };
  std::vector<Pair> pairs_;
};

}  // namespace conformance
