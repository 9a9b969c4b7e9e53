// Reading, querying, editing and writing SPIR-V. Whatever is wrong with the input fails with INVALID_IMAGE.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/error.hpp"

namespace cp::spirv {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

struct Instruction {
  spv::Op op = spv::OpNop;
  Id type = 0;  // Zero if it has none; so is `result`. An unknown opcode has only operands.
  Id result = 0;
  Words operands;

  uint32_t at(size_t operand) const;
  std::span<const uint32_t> from(size_t operand) const;
  // The literal string that starts at this operand. It fills size() / 4 + 1 operands.
  std::string string_at(size_t operand) const;
  std::string op_name() const;
};

// The words of `before`, then `text` as a literal string, then those of `after`.
Words with_string(Words before, std::string_view text, const Words& after = {});

struct Function {
  Instruction definition;  // The OpFunction.
  std::vector<Instruction> parameters;
  std::vector<Instruction> body;   // Without the OpFunctionEnd. Empty for an import.
  std::vector<Instruction> after;  // Debug information between this function and the next.
};

bool is_spirv(std::string_view bytes);

struct Module {
  // `name` is for messages.
  Module(std::string_view bytes, std::string name);
  std::string write() const;

  Id new_id() { return bound++; }
  // Appends to the section of `globals` where such an instruction belongs, and returns its result.
  Id add(Instruction instruction);
  // Like add(), but returns an equal instruction's id if there is one, and otherwise makes the id. For
  // capabilities, extensions, types and constants.
  Id intern(spv::Op op, Id type, const Words& operands);

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, ": ", cause...);
  }

  std::string name;
  uint32_t version = 0;
  uint32_t generator = 0;
  Id bound = 0;
  std::vector<Instruction> globals;  // Everything before the first function.
  std::vector<Function> functions;
};

struct Layout {
  uint64_t size = 0;
  uint64_t alignment = 1;
  std::vector<uint64_t> offsets;  // Of a struct's members.
};

struct Linkage {
  std::string symbol;
  spv::LinkageType type;
};

struct EntryPoint {
  std::string symbol;
  Id function;
  const Instruction* instruction;
};

// Look-ups by id. It points into the module, so make a new one after an edit.
class Index {
 public:
  explicit Index(const Module& module);

  const Module& module() const { return module_; }
  const Instruction* find(Id id) const;
  const Instruction& operator[](Id id) const;
  const Instruction& type_of(Id value) const { return (*this)[(*this)[value].type]; }
  const Function& function(Id id) const;
  const std::vector<EntryPoint>& kernels() const { return kernels_; }

  // The id's OpName; empty if it has none.
  std::string name(Id id) const;
  // The id's OpDecorate instructions, its groups' included. Operand 0 is the target, and 1 the decoration.
  std::span<const Instruction* const> decorations(Id id) const;
  const Instruction* decoration(Id id, spv::Decoration kind) const;
  std::optional<Linkage> linkage(Id id) const;
  // Whether a parameter is a pointer that stands for a struct passed by value.
  bool is_by_value(Id parameter) const;

  // An integer constant, sign-extended. Empty for any other value, a specialization constant included.
  std::optional<int64_t> integer(Id id) const;
  // A type's layout by OpenCL C's rules. An array length that can be specialized has its default value.
  const Layout& layout(Id type) const;

 private:
  void define(const Instruction& instruction);
  void lay_out(const Instruction& type);

  const Module& module_;
  std::unordered_map<Id, const Instruction*> definitions_;
  std::unordered_map<Id, const Function*> functions_;
  std::unordered_map<Id, const Instruction*> names_;
  std::unordered_map<Id, std::vector<const Instruction*>> decorations_;
  std::unordered_map<Id, Layout> layouts_;
  std::vector<EntryPoint> kernels_;
};

}  // namespace cp::spirv
