// Modules that will be linked together, as a pointer-flow program.
#pragma once

#include <unordered_map>

#include "ir/ptx/unit.hpp"
#include "policy/flow/flow.hpp"
#include "policy/ptx/ptx.hpp"

namespace cp::policy::ptx {

// The instruction behind a flow::Access or flow::Call.
struct Site {
  enum class Form : uint8_t {
    plain,  // ld, ldu and st.
    async,  // cp.async.
    bulk,   // Bulk and tensor copies, reductions and prefetches.
    fixed,  // Takes no cache qualifier.
  };
  Range range;  // For a call, only the callee's name.
  uint32_t line = 0;
  Form form = Form::fixed;
  bool shared_in_register = false;  // Whether cp.async's destination is based on a register.
  int32_t shared_offset = 0;        // The constant that went into that register last.
  Range marker;                     // What stands before it to give it a policy, and must go.
};

// What a flow::Function was made from.
struct Source {
  uint32_t unit = 0;
  const Function* function = nullptr;
  std::vector<Site> sites;
  std::vector<Declaration> statics;  // Variables in its body that outlive a call, and that clones must share.
};

struct Symbol {
  enum class Kind : uint8_t { function, variable, shared, other };
  Kind kind = Kind::other;
  uint32_t index = 0;  // In Program::flow. For a shared variable, what add_shared() gave.
};

class Program {
 public:
  // Refers into `modules`.
  Program(const std::vector<Module>& modules, const ParameterNames& names);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  std::vector<Unit> units;
  flow::Program flow;
  std::vector<Source> sources;  // One for each of flow.functions.

  // What a name means in a unit. A function that no unit defines is `other`.
  Symbol find(uint32_t unit, std::string_view name) const;
  // Notes a use of a name other than in a direct call, and returns what it means.
  Symbol mention(uint32_t unit, std::string_view name);
  uint32_t add_variable(const Declaration& declaration);
  // A number of its own for a variable in shared memory. Zero if it may have other names too.
  uint32_t add_shared(const Declaration& declaration);

 private:
  void declare(uint32_t unit);

  using Symbols = std::unordered_map<std::string_view, Symbol>;
  std::vector<Symbols> own_;
  Symbols linked_;
  uint32_t shared_count_ = 0;
};

// Fills in the graph, accesses and calls of one function.
void translate(Program& program, uint32_t function);

}  // namespace cp::policy::ptx
