// The values of a thread's code, for a whole group of threads, and the instructions that compute them.
#pragma once

#include "targets/cpu/lockstep/shapes.hpp"
#include "targets/cpu/lockstep/writer.hpp"

namespace cp::cpu::lockstep {

// A value is one scalar where it is uniform. Otherwise it is a vector, or the address of an array if its type
// is no element of vectors.
class Values {
 public:
  Values(const Shapes& shapes, Writer& out) : shapes(shapes), out(out) {}

  // What follows is for the lanes in `lanes_in_it`, which is not empty, and belongs to that basic block.
  void enter(size_t index, const std::string& lanes_in_it) { block = index, mask = lanes_in_it; }

  bool is_uniform(std::string_view name) const { return shapes.is_uniform(name, block); }
  std::string vector(const llvm::Value& value);

  // Gives a value its name. `held` is a scalar if is_uniform(), and a vector otherwise.
  void define(const llvm::Value& value, const std::string& held);

  // Three ways to run an instruction. The first is for one whose operands are uniform, the second for one
  // that is_lane_wise(), and the third for any. The last two return the result.
  void run_once(const llvm::Instruction& instruction);
  std::string run_as_vector(const llvm::Instruction& instruction);
  std::string run_in_each_lane(const llvm::Instruction& instruction);

  const Shapes& shapes;
  Writer& out;
  size_t block = 0;
  std::string mask;

 private:
  void keep_for_after_loop(const llvm::Value& value);
  std::string as_array(const llvm::Value& value);

  std::map<std::string, llvm::Value, std::less<>> after_loop_;  // Variables: each lane's last value.
  std::map<std::string, std::string, std::less<>> arrays_;
};

}  // namespace cp::cpu::lockstep
