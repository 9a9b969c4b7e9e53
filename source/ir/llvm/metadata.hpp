// Reads and edits a module's metadata, such as the nodes that hold its debug information.
#pragma once

#include <unordered_map>

#include "ir/llvm/ir.hpp"

namespace cp::llvm {

// Finds and adds nodes in constant time. It points at the module, to which nothing else may add nodes
// meanwhile.
class Metadata {
 public:
  explicit Metadata(Module& module);

  // The text of the node "!7". A node that is written in place, such as "!{}", gives itself.
  std::string node(const std::string& name) const;
  void replace(const std::string& name, std::string text);
  // Returns the new node's name.
  std::string add(std::string text);

  // The value of the node's field `key`; empty if it has none.
  std::string field(const std::string& name, std::string_view key) const;
  // The path of the source file that a scope or a variable is in.
  std::string path(const std::string& name) const;
  // The compile units. A module has none unless it has debug information.
  const std::vector<std::string>& units() const { return units_; }

 private:
  Module& module_;
  std::unordered_map<std::string, size_t> indices_;
  std::vector<std::string> units_;
  uint64_t next_ = 0;
};

inline constexpr std::string_view compile_units = "!llvm.dbg.cu";

bool has_debug_information(const Module& module);

// These take a node's text, such as `distinct !DILocation(line: 3, scope: !7)`, whose kind is "DILocation".
bool has_kind(std::string_view node, std::string_view kind);
std::string field_of(std::string_view node, std::string_view key);
// An empty value removes the field.
std::string with_field(std::string_view node, std::string_view key, std::string_view value);

// From the text of a string in metadata, with its quotes, to its contents, and back.
std::string unquoted(std::string_view text);
std::string in_quotes(std::string_view contents);

}  // namespace cp::llvm
