// Reaching definitions, found on demand: which flow value a register holds at an instruction.
#pragma once

#include <unordered_map>

#include "ir/ptx/code.hpp"
#include "policy/flow/flow.hpp"
#include "policy/ptx/ptx.hpp"

namespace cp::policy::ptx {

class Definitions {
 public:
  // One register that one instruction writes.
  struct Definition {
    uint32_t reg = 0;
    uint32_t instruction = 0;
    uint32_t lane = 0;     // Its place in the destination; for the entry, the parameter's index.
    bool partial = false;  // The old value may remain.
    flow::Value value = flow::integer_node;  // Reserved when first asked for.
  };

  Definitions(const Code& code, flow::Function& graph);

  // The register's value just before the instruction.
  flow::Value read(uint32_t reg, uint32_t instruction);

  // All definitions of the atom's register; none if it is no register.
  std::span<const Definition> writers(const Atom& atom) const;

  // A definition that was read and whose value the caller must now define; empty once all are.
  std::optional<Definition> next();

 private:
  struct Join {
    uint32_t reg;
    uint32_t block;
    flow::Value value;
  };

  std::span<Definition> of(uint32_t reg) {
    return {all_.data() + starts_[reg], all_.data() + starts_[reg + 1]};
  }
  flow::Value value_of(Definition& definition);
  flow::Value at_start(uint32_t reg, uint32_t block);
  flow::Value anywhere(uint32_t reg);
  void complete(const Join& join);

  const Code& code_;
  flow::Function& graph_;
  std::vector<Definition> all_;  // By register, then in the order written.
  std::vector<uint32_t> starts_;
  std::vector<Definition> open_;
  std::vector<Join> open_joins_;
  // For each register, by block: small tables stay in the cache however large the function is.
  std::unordered_map<uint32_t, std::unordered_map<uint32_t, flow::Value>> joins_;
  size_t budget_;
};

}  // namespace cp::policy::ptx
