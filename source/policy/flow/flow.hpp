// The pointer-flow IR: all that origin analysis needs to know of a program, in any language.
//
// A front end translates each function into a graph of nodes. There is no control flow and no order: a node
// may use a later one, and `merge` stands for phis and selects. Only values that are wide enough to hold a
// pointer need nodes; all others are integer_node. Memory is modelled only by loads and stores of such
// values, so an aggregate held in a register becomes a `slot`. Apart from the graph, each instruction that a
// policy could reach is listed as an Access. The front end then calls plan() or survey() of policy/plan.hpp.
#pragma once

#include <cp/cp.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cp::policy::flow {

using Value = uint32_t;            // An index into Function::nodes().
constexpr Value integer_node = 0;  // Some integer that is no pointer. Every function has this node.

enum class Op : uint8_t {
  // Sources.
  integer,    // As integer_node.
  constant,   // The integer `number`. A null pointer is the constant 0.
  parameter,  // The value of parameter `number`; for an aggregate, its address.
  variable,   // The address of Program::variables[number].
  slot,       // The address of a stack object of its own, one for each calling context.
  shared,     // Some address in the work-group's shared memory. A `number` other than 0 is that of the
              // variable that it is in, and is only for the address of a load or store.
  foreign,    // A pointer to memory that no operand names, such as malloc's result.
  result,     // Result `number` of the call whose index is the one "input".
  // Arithmetic.
  merge,     // Any one of the inputs. With none: an undefined value.
  pointer,   // Input 0, which the code shows to be a pointer: inttoptr, cvta, a load of pointer type.
  offset,    // Input 0 plus `number`.
  add,       // Input 0 plus input 1, either of which may be the pointer.
  subtract,  // Input 0 minus input 1.
  multiply,  // Input 0 times `number`, or times anything if that is 0: an integer, made from an integer.
  align,     // Input 0 with other low bits: the same object at an unknown offset.
  scramble,  // An integer from which the inputs could be rebuilt, such as a right shift.
  unknown,   // Not understood: the inputs, and all that they point to, escape. The result may be anything.
  // Memory.
  load,  // The pointer-wide value at input 0 plus `number`.
  // Nodes without a value.
  store,   // Writes the pointer-wide input 1 at input 0 plus `number`.
  number,  // A hint that the inputs are integers, such as a signed comparison.
};

struct Node {
  Op op = Op::integer;
  uint32_t first = 0;  // Where its inputs are; see Function::inputs().
  uint32_t count = 0;
  int64_t number = 0;
};

// Only a kernel's parameters need a kind and a name: a device function's take their callers' values.
struct Parameter {
  enum class Kind : uint8_t {
    untyped,  // As wide as a pointer. Its uses decide what it is.
    pointer,
    integer,
    aggregate,  // A struct or array passed by value.
    shared,     // A pointer to work-group memory.
  };
  Kind kind = Kind::untyped;
  std::string name;  // Empty if the input has none.
};

// An instruction that reads or writes memory which may be global. One that does both, such as a copy, is two.
struct Access {
  enum class Form : uint8_t {
    global,      // The address is known to be in global memory.
    generic,     // It may also be on the stack or in shared memory.
    descriptor,  // It is that of a tensor map, which is then the operand, even inside an aggregate.
    opaque,      // Not understood, or a call of unknown code: it may load and store whatever went into any
                 // `unknown` node. `address` is ignored.
  };
  Value address = integer_node;
  cp_access_kind_t kind = CP_ACCESS_KIND_LOAD;
  Form form = Form::global;
  bool ordered = false;  // Atomic, ordered or volatile: reported, but never changed and never a refusal.
  uint32_t site = 0;     // For the front end, to find the instruction again.
  cp_access_flags_t requested = 0;  // The policy that the source gives it; see policy/source.hpp.
  Value tensor =
      integer_node;  // For a descriptor that the function surely built: the pointer that it is made from.
};

// A tensor map that a function builds. Accesses through it are those of the pointer that it is made from.
struct TensorMap {
  Value address = integer_node;
  Value tensor = integer_node;
};

// A direct call of a function that the program defines. For any other call, add an `unknown` node of the
// arguments and an opaque access.
struct Call {
  uint32_t callee = 0;  // An index into Program::functions.
  std::vector<Value> arguments;
  uint32_t site = 0;  // For the front end.
};

class Function {
 public:
  std::string symbol;
  bool kernel = false;
  // It may run other than through the Calls listed: its address is taken, or the linker may pick another
  // definition. Such a function is cloned instead of changed, and opaque accesses may touch its variables.
  bool address_taken = false;
  std::vector<Parameter> parameters;
  std::vector<Value> results;  // What it returns; merge the values of several returns.
  std::vector<Access> accesses;
  std::vector<Call> calls;
  std::vector<TensorMap> tensor_maps;

  Value add(Op op, std::span<const Value> inputs, int64_t number = 0);
  Value add(Op op, std::initializer_list<Value> inputs = {}, int64_t number = 0) {
    return add(op, std::span(inputs.begin(), inputs.size()), number);
  }

  // For a value that is used before it is defined: reserve it, and define it later.
  Value reserve() { return add(Op::merge); }
  void define(Value value, Op op, std::span<const Value> inputs, int64_t number = 0);
  void define(Value value, Op op, std::initializer_list<Value> inputs = {}, int64_t number = 0) {
    define(value, op, std::span(inputs.begin(), inputs.size()), number);
  }

  // Adds the loads and stores by which a memcpy moves pointers. It adds no Access.
  void copy(Value to, Value from, std::optional<uint64_t> bytes);

  const std::vector<Node>& nodes() const { return nodes_; }
  std::span<const Value> inputs(const Node& node) const { return {inputs_.data() + node.first, node.count}; }

 private:
  std::vector<Node> nodes_{Node{}};
  std::vector<Value> inputs_;
};

struct Variable {
  std::string symbol;
  // False for memory that policies do not cover (PTX's .const). Pointers loaded from it can still be named.
  bool global = true;
};

// Everything that will be linked together.
struct Program {
  std::vector<Function> functions;
  std::vector<Variable> variables;
};

}  // namespace cp::policy::flow
