// The fixed point of one kernel's pointer flow, with each call expanded into a context of its own.
#pragma once

#include <deque>
#include <unordered_map>

#include "policy/flow/terms.hpp"

namespace cp::policy::flow {

// What every kernel's analysis needs of a program, worked out once.
struct Links {
  // For each value of a function: the nodes that use it, then, numbered on from the nodes, the calls that
  // pass it, and last the function's return.
  struct Users {
    std::vector<uint32_t> starts;
    std::vector<uint32_t> users;
    std::vector<Value> parameters;            // Its `parameter` nodes.
    std::vector<std::vector<Value>> results;  // Each call's `result` nodes.
  };
  explicit Links(const Program& program);
  const Users& users(uint32_t function);

  const Program& program;
  std::vector<Users> functions;
  std::vector<uint32_t> open_variables;  // Those that a call through a pointer may reach.
};

class Solver {
 public:
  Solver(Links& links, uint32_t kernel, Algebra start);

  Algebra algebra;
  std::vector<Context> contexts;

  const Terms& terms(uint32_t context, Value value) const { return values_[frames_[context].base + value]; }

 private:
  struct Place {
    uint32_t context;
    Value value;
  };
  struct Frame {
    uint32_t base = 0;    // Where its values start.
    uint32_t parent = 0;  // The context that first called it.
    uint32_t depth = 0;
    std::vector<std::pair<uint32_t, uint32_t>> callers;  // Context and call.
  };
  struct Cell {
    Terms terms;
    std::vector<Place> readers;
  };
  // What the kernel itself stores into one origin.
  struct Object {
    std::map<int32_t, Cell> exact;
    std::map<Offset, Cell> spread;
  };

  const Function& function(uint32_t context) const;
  uint32_t add_context(uint32_t function, uint32_t parent);
  void expand_calls();
  void run();
  void schedule(Place place);
  void publish(Place place, const Terms& terms);
  void evaluate(Place place);
  void evaluate_parameter(Place place, size_t index);
  void evaluate_load(Place place, const Terms& addresses, Offset offset);
  void read(Place reader, OriginId origin, Offset at);
  void write(OriginId origin, Offset at, const Terms& terms);
  void expose_pending();

  Links& links_;
  std::vector<Frame> frames_;
  std::vector<Terms> values_;
  std::vector<bool> scheduled_;
  std::deque<Place> work_;
  std::vector<Place> starved_;  // Loads that found nothing stored.
  std::unordered_map<OriginId, Object> objects_;
  std::vector<Term> to_expose_;
  Terms result_;  // Of the node being evaluated.
  size_t size_ = 0;
  size_t steps_ = 0;
};

}  // namespace cp::policy::flow
