// Where pointers come from, and the analysis that finds that for each access of a kernel.
#pragma once

#include <memory>
#include <numeric>

#include "policy/flow/flow.hpp"

namespace cp::policy::flow {

// `value` plus any multiple of `stride`; exactly `value` if that is 0. A stride tells apart the fields of an
// array of structs, whatever the index.
struct Offset {
  int32_t value = 0;
  uint32_t stride = 0;

  static Offset make(int64_t value, uint64_t stride = 0) {
    if (stride > INT32_MAX || (stride == 0 && value != static_cast<int32_t>(value))) return any();
    const auto step = static_cast<int64_t>(stride);
    if (step != 0) value = (value % step + step) % step;
    return {static_cast<int32_t>(value), static_cast<uint32_t>(stride)};
  }
  static Offset any() { return {0, 1}; }

  Offset operator+(Offset other) const {
    return make(int64_t{value} + other.value, std::gcd(stride, other.stride));
  }
  Offset operator-() const { return make(-int64_t{value}, stride); }
  // The least offset that covers both.
  Offset join(Offset other) const {
    return make(value, std::gcd(int64_t{std::gcd(stride, other.stride)}, int64_t{value} - other.value));
  }
  bool covers(Offset other) const { return join(other) == *this; }
  bool overlaps(Offset other) const {
    const int64_t step = std::gcd(stride, other.stride);
    return step == 0 ? value == other.value : (int64_t{value} - other.value) % step == 0;
  }
  auto operator<=>(const Offset&) const = default;
};

using OriginId = uint32_t;

// An object in memory, known by the way to it.
struct Origin {
  enum class Kind : uint8_t {
    unknown,
    shared,
    foreign,
    slot,
    parameter,  // What kernel parameter `index` points to.
    aggregate,  // Kernel parameter `index` itself, a struct passed by value.
    variable,   // Program::variables[index].
    loaded,     // What the pointer at offset `at` of origin `index` points to.
  };
  Kind kind = Kind::unknown;
  uint8_t depth = 0;  // The number of loads on the way.
  uint32_t index = 0;
  Offset at;

  bool nameable() const { return kind >= Kind::parameter; }
};

// What one access may touch. With nothing set, it touches no global memory.
struct Attribution {
  std::vector<OriginId> origins;  // All nameable.
  bool untraceable = false;       // Or anything that escaped.
  bool elsewhere = false;         // Or the stack, shared memory or other memory that no operand names.
  bool foreign = false;           // Some of that is global all the same, as what malloc returns is.
  std::vector<OriginId> maps;  // Where its tensor map lies, if the kernel may have built that from `origins`.
};

// A function in one calling context.
struct Context {
  uint32_t function = 0;
  std::vector<uint32_t> callees;      // The context of each Call.
  std::vector<Attribution> accesses;  // One for each Access.
};

struct Analysis {
  std::vector<Origin> origins;
  std::vector<Context> contexts;  // The kernel's own is the first.
  std::vector<OriginId> exposed;  // What an opaque access may touch, with all that can be loaded from there.
  std::vector<OriginId> escaped;  // The same for any other untraceable access.
};

struct Links;

class Analyser {
 public:
  explicit Analyser(const Program& program);
  ~Analyser();

  // Fails with POLICY_REFUSED if the kernel needs far more work than its size explains.
  Analysis analyse(uint32_t kernel);

 private:
  std::unique_ptr<Links> links_;
};

}  // namespace cp::policy::flow
