#include "policy/flow/flow.hpp"

namespace cp::policy::flow {

Value Function::add(Op op, std::span<const Value> inputs, int64_t number) {
  const auto value = static_cast<Value>(nodes_.size());
  nodes_.emplace_back();
  define(value, op, inputs, number);
  return value;
}

void Function::define(Value value, Op op, std::span<const Value> inputs, int64_t number) {
  nodes_[value] = {op, static_cast<uint32_t>(inputs_.size()), static_cast<uint32_t>(inputs.size()), number};
  inputs_.insert(inputs_.end(), inputs.begin(), inputs.end());
}

void Function::copy(Value to, Value from, std::optional<uint64_t> bytes) {
  constexpr uint64_t largest_by_field = 4096;
  constexpr int64_t pointer_size = 8;
  if (!bytes || *bytes > largest_by_field) {
    add(Op::store, {add(Op::align, {to}), add(Op::load, {add(Op::align, {from})})});
    return;
  }
  for (int64_t at = 0; at + pointer_size <= static_cast<int64_t>(*bytes); at += pointer_size)
    add(Op::store, {to, add(Op::load, {from}, at)}, at);
}

}  // namespace cp::policy::flow
