// The way that a checked copy or fill takes: on which device, by the driver or by kernels, direct or staged.
#pragma once

#include "runtime/transfer/staging.hpp"

namespace cp::runtime {

inline bool asks(const policy::Policy& policy) { return policy::requests(policy.load | policy.store); }

class Route {
 public:
  // Both choose a route and build its kernels. They fail with UNSUPPORTED if it cannot honour a policy.
  static Route of_copy(Queue& queue, const Rows& to, const Rows& from, const policy::Policy& policy);
  static Route of_fill(Queue& queue, const Rows& to, cp_access_flags_t stores);

  // Whether the transfer runs on this queue alone, with no staging or helper queue.
  bool stays_on(const Queue& queue) const { return !reader_ && writer_.device == queue.index(); }

  // `queue` must be on the device that the route was made for.
  void copy(Queue& queue, const Rows& to, const Rows& from) const;
  void fill(Queue& queue, const Rows& to, std::string_view pattern) const;

 private:
  explicit Route(Mover writer) : writer_(writer) {}
  void keep_for_capture(Queue& queue) const;

  Mover writer_;
  std::optional<Mover> reader_;  // Only for a staged copy: fills the buffer that writer_ reads.
  // Held so that a graph keeps the peer access that it was recorded with.
  std::array<std::shared_ptr<PeerAccess>, 2> access_;
};

}  // namespace cp::runtime
