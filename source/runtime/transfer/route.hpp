// The way that a checked copy or fill takes: on which device, by the driver or by kernels, direct or staged.
#pragma once

#include "runtime/transfer/staging.hpp"

namespace cp::runtime {

inline bool asks(const policy::Policy& policy) { return policy::requests(policy.load | policy.store); }

class Route {
 public:
  // Both fail with UNSUPPORTED if a policy does not hold on that way. They build the kernels that it needs.
  static Route of_copy(Queue& queue, const Rows& to, const Rows& from, const policy::Policy& policy);
  static Route of_fill(Queue& queue, const Rows& to, cp_access_flags_t stores);

  // Whether it is all commands of the queue itself.
  bool stays_on(const Queue& queue) const { return !reader_ && writer_.device == queue.index(); }

  // The queue is of the same device as the one that the route was made for.
  void copy(Queue& queue, const Rows& to, const Rows& from) const;
  void fill(Queue& queue, const Rows& to, std::string_view pattern) const;

 private:
  explicit Route(Mover writer) : writer_(writer) {}
  void keep_for_capture(Queue& queue) const;

  Mover writer_;
  std::optional<Mover> reader_;  // If it is staged.
  std::array<std::shared_ptr<PeerAccess>, 2>
      access_;  // A graph keeps the peer access that it was recorded with.
};

}  // namespace cp::runtime
