// From the edits that each calling context needs to the fewest versions of each function.
#pragma once

#include <map>
#include <tuple>

#include "policy/flow/origins.hpp"
#include "policy/plan.hpp"

namespace cp::policy {

class Bodies {
 public:
  explicit Bodies(const flow::Program& program);

  // A kernel, or its variant, with the edits of each context.
  void add(const std::vector<flow::Context>& contexts, std::vector<std::vector<Body::Edit>> edits,
           std::string_view variant);
  // A function that must go on doing what it did, and with it all that it calls.
  void keep(uint32_t function);

  std::vector<Body> finish();

 private:
  using Callees = std::vector<std::pair<uint32_t, int64_t>>;  // Call and body.
  using Key = std::tuple<uint32_t, std::vector<Body::Edit>, Callees>;

  const flow::Program& program_;
  std::vector<Body> bodies_;
  std::map<Key, uint32_t> known_;
  std::vector<bool> kept_;
  int64_t unique_ = 0;
};

}  // namespace cp::policy
