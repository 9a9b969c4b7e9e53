// A module's declarations. Function bodies are only delimited here; see code.hpp.
#pragma once

#include <array>
#include <vector>

#include "ir/ptx/lexer.hpp"
#include "ir/ptx/module.hpp"

namespace cp::ptx {

enum class Space : uint8_t { generic, reg, param, local, shared, constant, global, other };

// The state space that a directive or qualifier names; `generic` if it names none.
Space space_of(std::string_view directive);

// The size in bits of a type such as .u64; zero for any other qualifier.
uint32_t bits_of(std::string_view directive);

enum class Linkage : uint8_t { internal, external, visible, weak };

// One name in a declaration of registers, variables or parameters.
struct Declaration {
  std::string_view name;
  Space space = Space::generic;
  Linkage linkage = Linkage::internal;
  std::optional<Space> pointee;  // From a parameter's .ptr.
  uint32_t bits = 0;             // The type's width, without any .v2 or .v4.
  uint64_t size = 0;             // In bytes; zero for an array of unknown length.
  uint64_t registers = 0;        // The N of %r<N>.
  bool array = false;
  bool floating = false;
  bool initialised = false;  // With something other than zeros.
  Range statement;           // With all the names that it declares.
  Range specifiers;          // From the state space to the type.
  Range declarator;          // The name and its dimensions.
  uint32_t end = 0;          // Where its initialiser ends, or else its declarator.
};

struct Function {
  std::string_view name;
  Linkage linkage = Linkage::internal;
  bool kernel = false;
  std::vector<Declaration> parameters;
  std::vector<Declaration> results;
  Range whole;
  Range name_range;
  Range body;  // With its braces; empty for a prototype.
  uint32_t body_line = 0;
  std::array<uint64_t, 3> required_block{};  // From .reqntid. Zero where it gives no size.

  bool defined() const { return body.end != 0; }
};

struct Unit {
  std::string_view name;
  std::string_view text;
  std::string_view version;
  std::string_view target;
  Range target_range;
  std::vector<Function> functions;
  std::vector<Declaration> variables;
  std::vector<std::string_view> mentioned;  // Names in initialisers and aliases.
};

// The result refers into `module`.
Unit parse_unit(const Module& module);

// Parses a statement that declares variables or registers, from its state space to its ';'.
void parse_declarations(Lexer& lexer, std::vector<Declaration>& declarations,
                        std::vector<std::string_view>& mentioned);

}  // namespace cp::ptx
