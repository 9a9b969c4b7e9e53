// A group's loads and stores. Where the lanes' addresses turn out to be evenly spaced, one access serves all.
#pragma once

#include "targets/cpu/lockstep/values.hpp"

namespace cp::cpu::lockstep {

// Whether one access can serve lanes whose addresses are `stride` apart, and which each move `size` bytes.
bool fits_one_access(int64_t stride, uint64_t size);

// If `holds` is true at run time, each active lane has the value `first` + lane * stride.
struct Series {
  std::string first;
  std::string holds;
};

class Memory {
 public:
  // `given` has the series of the thread's indices.
  Memory(Values& values, std::map<std::string, Series> given)
      : values_(values), out_(values.out), given_(std::move(given)) {}

  // For a load or a store that is_plain_access(). It returns a load's result.
  std::string access(const llvm::Instruction& instruction);

 private:
  Series series_of(const llvm::Value& value, int depth = 0);
  std::optional<Series> derived(const llvm::Instruction& instruction, int depth);
  Series extended(const llvm::Value& value, std::string_view opcode, int depth);
  Series observed(const llvm::Value& value, int64_t stride);
  std::string both(const std::string& first, const std::string& second);

  std::string in_one_access(const llvm::Instruction& instruction, const std::string& address, int spacing);

  Values& values_;
  Writer& out_;
  std::map<std::string, Series> given_;
  std::map<std::pair<size_t, std::string>, Series> known_;  // In each basic block.
};

}  // namespace cp::cpu::lockstep
