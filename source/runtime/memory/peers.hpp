// Which of a context's devices reach each other's memory.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/runtime.hpp"

namespace cp::runtime {

class Peers {
 public:
  explicit Peers(const Context& context);

  const Link& link(uint32_t device, uint32_t peer) const { return links_[place_of(device, peer)]; }

  // The device's access to the peer's memory; null if it is off. It lasts while anyone holds the pointer.
  std::shared_ptr<PeerAccess> access(uint32_t device, uint32_t peer) const;
  void set(uint32_t device, uint32_t peer, bool on);

 private:
  size_t place_of(uint32_t device, uint32_t peer) const;

  const Context& context_;
  std::vector<Link> links_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<PeerAccess>> access_;
};

// The policies that the device's kernels can apply to its own memory or, if `remote`, to another device's.
policy::Policy policies_of(const Device& device, bool remote);

// Returns `wanted` without the flags that are not `offered`. Dropping one needs best_effort, and `volatile`
// is never dropped: both fail with UNSUPPORTED. `side` ("loads" or "stores") and `place` are for the message.
cp_access_flags_t narrow(cp_access_flags_t wanted, cp_access_flags_t offered, const Device& device,
                         const char* side, const char* place);

}  // namespace cp::runtime
