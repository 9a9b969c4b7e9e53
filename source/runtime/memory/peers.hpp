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

  // Null while access is off. Access lasts as long as someone holds this.
  std::shared_ptr<PeerAccess> access(uint32_t device, uint32_t peer) const;
  void set(uint32_t device, uint32_t peer, bool on);

 private:
  size_t place_of(uint32_t device, uint32_t peer) const;

  const Context& context_;
  std::vector<Link> links_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<PeerAccess>> access_;
};

// The policies that the device's kernels have on its own memory, or on another device's.
policy::Policy policies_of(const Device& device, bool remote);

// What is left of `wanted` where only `offered` holds. Without best_effort, or if `volatile` would go, this
// fails with UNSUPPORTED instead. `side` is "loads" or "stores", and `place` says whose memory it is.
cp_access_flags_t narrow(cp_access_flags_t wanted, cp_access_flags_t offered, const Device& device,
                         const char* side, const char* place);

}  // namespace cp::runtime
