// Writes the IR of a function that works on the lanes of a group of threads at once.
#pragma once

#include <functional>
#include <set>

#include "ir/llvm/ir.hpp"
#include "support/text.hpp"

namespace cp::cpu::lockstep {

// Whether values of the type are kept as vectors. Any other is kept in an array with an element for each
// lane.
bool is_element(std::string_view type);
// The constant vector whose element i is `element(i)`.
std::string numbers(std::string_view type, int count, const std::function<int64_t(int)>& element);

// A "mask" is an i32 with a bit for each lane, and "flags" are the same as a vector of i1. A lane that is not
// active may hold poison, so code that mixes lanes must freeze a vector first.
//
// Values pass from one basic block to another through variables, which LLVM turns back into registers. A
// `type` is always that of one lane, and a function that returns a string returns the name of a value.
class Writer {
 public:
  // `level` is x86_level()'s, and at least 3.
  Writer(llvm::Module& module, int level, int lanes) : module(module), level(level), lanes(lanes) {}

  // A vector type, and how the name of an intrinsic spells it: "v32f32". A count of 0 stands for `lanes`.
  std::string vector_of(std::string_view type, int count = 0) const {
    return cat('<', count == 0 ? lanes : count, " x ", type, '>');
  }
  std::string mangled(std::string_view type, int count = 0) const;
  // The constant vector that counts from 0 in steps of `stride`.
  std::string steps(std::string_view type, int64_t stride = 1) const;

  std::string text() const { return cat("cp.start:\n", variables_, text_); }

  void put(const auto&... line) { text_ += cat(line..., location.empty() ? "" : ", !dbg ", location, '\n'); }
  std::string add(const auto&... instruction) {
    std::string result = new_name();
    put(result, " = ", instruction...);
    return result;
  }
  // Declares the intrinsic too. It returns nothing if `result` is "void".
  std::string call(const std::string& result, const std::string& intrinsic,
                   const std::vector<llvm::Value>& arguments);

  // A variable of any type, which starts with its `initial` value if it has one.
  llvm::Value variable(const std::string& type, std::string_view initial = {});
  std::string read(const llvm::Value& variable) {
    return add("load ", variable.type, ", ptr ", variable.text);
  }
  void write(const llvm::Value& variable, std::string_view value) {
    put("store ", variable.type, ' ', value, ", ptr ", variable.text);
  }
  // Changes only the lanes in `mask` of a vector variable.
  void write(const llvm::Value& variable, const std::string& vector, const std::string& mask);

  std::string splat(const llvm::Value& value);
  std::string frozen(std::string_view type, const std::string& vector);
  std::string lane_of(std::string_view type, const std::string& vector, const std::string& lane);
  // Element i is element `source(i)` of the two vectors of `type`, one after the other.
  std::string pick(const std::string& type, const std::string& first, const std::string& second, int count,
                   const std::function<int64_t(int)>& source);
  std::string blend(const std::string& mask, std::string_view type, const std::string& yes,
                    const std::string& no);
  std::string flags(const std::string& mask);
  // The lanes of `mask` whose flag is set.
  std::string those(const std::string& mask, const std::string& flags);
  // The lanes of `mask` in which `vector` has `value`.
  std::string those_with(const std::string& mask, const std::string& vector, const llvm::Value& value);
  std::string any(const std::string& mask) { return add("icmp ne i32 ", mask, ", 0"); }
  std::string without(const std::string& mask, const std::string& others) {
    return add("and i32 ", mask, ", ", add("xor i32 ", others, ", -1"));
  }
  std::string first_lane(const std::string& mask);

  using Part = std::function<void()>;
  void branch(const std::string& condition, const Part& yes, const Part& no = [] {});
  // Runs `round` until the condition that it returns is false.
  void repeat(const std::function<std::string()>& round);
  // Runs `group` until it has taken all lanes of `mask`, which is not empty. It gets the lanes that are left,
  // and returns the lanes that are left after it.
  void until_none_left(const std::string& mask, const std::function<std::string(const std::string&)>& group);

  llvm::Module& module;
  const int level;
  const int lanes;
  std::string location;  // In the source, of the code that is being written.

 private:
  std::string new_name() { return cat("%cp.w.", names_++); }
  void start(const std::string& label) { text_ += label.substr(1) + ":\n"; }

  std::string variables_;
  std::string text_;
  std::string plain_loop_;  // The metadata that keeps LLVM from vectorising or unrolling a loop.
  size_t names_ = 0;
  std::set<std::string> declared_;
};

}  // namespace cp::cpu::lockstep
