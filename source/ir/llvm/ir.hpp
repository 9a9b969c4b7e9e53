// A module of LLVM IR, read from the text that LLVM 18 to 22 print. It is split only as far as transforming
// it needs; LLVM itself checks the rest. Malformed input fails with INVALID_IMAGE, the name and the line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/llvm/syntax.hpp"

namespace cp::llvm {

struct Instruction {
  // Parses one line of IR that has no comment.
  explicit Instruction(std::string_view source, uint32_t line = 0);

  std::string str() const;
  // A call's arguments, with their attributes. They point into `text`.
  std::vector<std::string_view> arguments() const;
  bool is_call(std::string_view prefix) const { return callee.starts_with(prefix); }
  // Whether it only tells a debugger where a variable or label is.
  bool is_debug_record() const { return opcode.starts_with('#') || is_call("@llvm.dbg."); }

  std::string result;  // "%x"; empty if there is none.
  std::string text;    // What follows "%x = ", without the location.
  std::string opcode;
  // What a load reads, a cast makes, a call returns, an alloca holds, or a getelementptr steps through.
  std::string type;
  std::vector<Value> operands;      // A call's are its arguments; a phi's are parallel to `labels`.
  std::vector<std::string> labels;  // "%next"
  std::string callee;               // "@f", "%pointer", or "asm".
  std::string location;             // The node of its place in the source, "!7"; empty if it has none.
  uint32_t line = 0;
};

struct Block {
  std::string label;  // "%entry"
  std::vector<Instruction> instructions;
};

// Numbered values and blocks get names when they are read, so that code can be moved and copied.
struct Function {
  struct Parameter {
    std::string type;
    std::string attributes;
    std::string name;
    bool named = false;  // The text gave it a name, not just a number.
  };
  std::string prefix;  // Linkage, calling convention and return type.
  std::string name;    // "@f"
  std::vector<Parameter> parameters;
  std::string suffix;         // Attributes.
  std::vector<Block> blocks;  // None for a declaration.
  std::string subprogram;     // The node that describes it to a debugger; empty if it has none.

  // Moves the instructions of block `index`, from `at` on, to a new next block, and branches to that.
  void split_block(size_t index, size_t at, const std::string& label);
};

struct Global {
  std::string name;    // "@x"
  std::string prefix;  // Linkage and address space.
  std::string kind;    // "global", "constant", "alias" or "ifunc".
  std::string type;
  std::string value;   // Empty for a declaration.
  std::string suffix;  // ", align 4"

  uint32_t address_space() const;
};

struct Layout {
  uint64_t size = 0;
  uint64_t alignment = 1;
};

struct Module {
  std::string name;
  std::string triple;
  std::vector<std::string> header;                        // Target, comdats and the like.
  std::map<std::string, std::string, std::less<>> types;  // "%struct.S" to "{ ptr, i32 }".
  std::vector<Global> globals;
  std::vector<Function> functions;
  std::map<std::string, std::string, std::less<>> attributes;  // "#0" to "{ nounwind }".
  std::vector<std::pair<std::string, std::string>> metadata;   // {"!0", "!{i32 1}"}

  const Function* function(std::string_view function_name) const;

  // Adds a declaration such as "declare void @f(ptr)", unless the module has that name.
  void declare(std::string_view declaration);

  // Adds a node, in which `!self` stands for its own name, and returns that name.
  std::string add_metadata(std::string_view node);

  // Types have natural alignment and 64-bit pointers.
  Layout layout(std::string_view type) const;
  // The type and byte offset of a member of a struct, array or vector.
  std::pair<std::string, uint64_t> member(std::string_view type, uint64_t index) const;
  // The same for every field of a struct.
  std::vector<std::pair<std::string, uint64_t>> fields(std::string_view type) const;
  std::string result_type(const Instruction& instruction) const;
};

Module parse(std::string name, std::string_view text);
// One `define` or `declare`.
Function parse_function(std::string_view text);
std::string print(const Module& module);

void for_each_instruction(Function& function, const std::function<void(Instruction&)>& visit);
bool any_instruction(const Function& function, const std::function<bool(const Instruction&)>& test);

// Puts lines of IR before instruction `at` of a block.
void insert_lines(Block& block, size_t at, std::string_view lines);

// Finds what a function or global refers to, for many queries on one module. It points into the module.
class References {
 public:
  explicit References(const Module& module);

  // The names of the functions and globals that `roots` refer to at any depth, and the roots.
  std::set<std::string> from(std::vector<std::string> roots) const;
  const Function* function(std::string_view name) const;

 private:
  std::map<std::string_view, const Function*> functions_;
  std::map<std::string_view, const Global*> globals_;
};

// References::from(), for a single query.
std::set<std::string> reachable(const Module& module, std::vector<std::string> roots);

// The type of a struct that is passed by value; empty for any other parameter.
std::string_view value_type(const Function::Parameter& parameter);

// The instruction that computes a constant expression. Nothing for any other constant.
std::optional<std::string> as_instruction(std::string_view constant);

// Splits a vector type: "<4 x float>" gives 4 and "float". Any other type gives 0 and itself.
std::pair<uint64_t, std::string> lanes_of(std::string_view type);

inline uint64_t round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace cp::llvm
