// The instructions that compute a register from registers.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "instructions.hpp"

namespace stand_in::ptx {
namespace {

__extension__ using Bits = unsigned __int128;

// The sources of an instruction, as values of its type.
struct Integers {
  Wide operator[](size_t i) const { return op.type.value_of(raw(i)); }
  uint64_t raw(size_t i) const { return thread.get(op.operands[i + 1]); }
  uint64_t high_product() const { return static_cast<Bits>((*this)[0]) * (*this)[1] >> op.type.bits; }
  uint64_t product() const { return static_cast<uint64_t>((*this)[0]) * static_cast<uint64_t>((*this)[1]); }
  unsigned shift() const { return std::min<uint32_t>(raw(1), op.type.bits); }

  const Thread& thread;
  const Op& op;
};

template <auto compute>
void on_integers(Thread& thread, const Op& op) {
  thread.set(op.operands[0], static_cast<uint64_t>(compute(Integers{thread, op})));
}

template <class Real>
Real real_of(uint64_t slot) {
  Real value;
  std::memcpy(&value, &slot, sizeof value);
  return value;
}

template <class Value>
uint64_t slot_of(Value value) {
  uint64_t slot = 0;
  std::memcpy(&slot, &value, sizeof value);
  return slot;
}

template <auto compute>
void on_reals(Thread& thread, const Op& op) {
  const auto with = [&]<class Real>(Real) {
    const auto source = [&](size_t i) {
      return i < op.operands.size() ? real_of<Real>(thread.get(op.operands[i])) : 0;
    };
    return slot_of(compute(source(1), source(2), source(3)));
  };
  thread.set(op.operands[0], op.type.bits == 32 ? with(float{}) : with(double{}));
}

uint64_t extract_field(const Integers& x) {
  const unsigned start = std::min<unsigned>(x.raw(1) & 0xff, x.op.type.bits);
  const unsigned length = std::min<unsigned>(x.raw(2) & 0xff, 64);
  return length ? Type(x.op.type.kind, length).value_of(x[0] >> start) : 0;
}

uint64_t insert_field(const Integers& x) {
  const unsigned start = std::min<unsigned>(x.raw(2) & 0xff, 64);
  const Bits field = ((Bits{1} << std::min<unsigned>(x.raw(3) & 0xff, 64)) - 1) << start;
  return (x.raw(1) & ~field) | (Bits{x.raw(0)} << start & field);
}

// The two words of prmt and shf, with the first as the low half.
uint64_t joined(const Integers& x) { return x.raw(1) << 32 | static_cast<uint32_t>(x.raw(0)); }

uint64_t permute_bytes(const Integers& x) {
  uint64_t result = 0;
  for (int i = 0; i < 4; ++i) {
    const unsigned selector = x.raw(2) >> 4 * i & 15;
    const uint64_t byte = joined(x) >> 8 * (selector & 7) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

// An instruction's name with the qualifiers that choose what it computes, and what runs it.
using Table = std::map<std::string, Op::Run, std::less<>>;

#define CP_INTEGER(name, ...) {name, on_integers<[](const Integers& x) { return (__VA_ARGS__); }>}
const Table& integer_instructions() {
  static const Table& table =
      *new Table{CP_INTEGER("add", x.raw(0) + x.raw(1)),
                 CP_INTEGER("sub", x.raw(0) - x.raw(1)),
                 CP_INTEGER("mul.lo", x.raw(0) * x.raw(1)),
                 CP_INTEGER("mul.hi", x.high_product()),
                 CP_INTEGER("mul.wide", x.product()),
                 CP_INTEGER("mad.lo", x.raw(0) * x.raw(1) + x.raw(2)),
                 CP_INTEGER("mad.hi", x.high_product() + x.raw(2)),
                 CP_INTEGER("mad.wide", x.product() + x.raw(2)),
                 CP_INTEGER("div", x[1] ? x[0] / x[1] : -1),
                 CP_INTEGER("rem", x[1] ? x[0] % x[1] : -1),
                 CP_INTEGER("neg", -x.raw(0)),
                 CP_INTEGER("abs", x[0] < 0 ? -x[0] : x[0]),
                 CP_INTEGER("min", std::min(x[0], x[1])),
                 CP_INTEGER("max", std::max(x[0], x[1])),
                 CP_INTEGER("and", x.raw(0) & x.raw(1)),
                 CP_INTEGER("or", x.raw(0) | x.raw(1)),
                 CP_INTEGER("xor", x.raw(0) ^ x.raw(1)),
                 CP_INTEGER("not", ~x.raw(0)),
                 CP_INTEGER("shl", Bits{x.raw(0)} << x.shift()),
                 CP_INTEGER("shr", x[0] >> x.shift()),
                 CP_INTEGER("shf.l.wrap", joined(x) << (x.raw(2) & 31) >> 32),
                 CP_INTEGER("shf.r.wrap", joined(x) >> (x.raw(2) & 31)),
                 CP_INTEGER("popc", std::popcount(x.raw(0) & x.op.type.mask)),
                 CP_INTEGER("clz", x.op.type.bits - std::bit_width(x.raw(0) & x.op.type.mask)),
                 CP_INTEGER("bfe", extract_field(x)),
                 CP_INTEGER("bfi", insert_field(x)),
                 CP_INTEGER("prmt", permute_bytes(x)),
                 CP_INTEGER("setp.eq", x[0] == x[1]),
                 CP_INTEGER("setp.ne", x[0] != x[1]),
                 CP_INTEGER("setp.lt", x[0] < x[1]),
                 CP_INTEGER("setp.le", x[0] <= x[1]),
                 CP_INTEGER("setp.gt", x[0] > x[1]),
                 CP_INTEGER("setp.ge", x[0] >= x[1])};
  return table;
}

// They all round to the nearest, as the host does.
#define CP_REAL(name, ...) \
  {name, on_reals<[](auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) { return (__VA_ARGS__); }>}
const Table& real_instructions() {
  static const Table& table = *new Table{CP_REAL("add", a + b),
                                         CP_REAL("sub", a - b),
                                         CP_REAL("mul", a * b),
                                         CP_REAL("div", a / b),
                                         CP_REAL("fma", std::fma(a, b, c)),
                                         CP_REAL("sqrt", std::sqrt(a)),
                                         CP_REAL("neg", -a),
                                         CP_REAL("abs", std::abs(a)),
                                         CP_REAL("setp.eq", a == b),
                                         CP_REAL("setp.neu", a != b),
                                         CP_REAL("setp.lt", a < b),
                                         CP_REAL("setp.le", a <= b),
                                         CP_REAL("setp.gt", a > b),
                                         CP_REAL("setp.ge", a >= b),
                                         CP_REAL("setp.ltu", !(a >= b)),
                                         CP_REAL("setp.leu", !(a > b)),
                                         CP_REAL("setp.gtu", !(a <= b)),
                                         CP_REAL("setp.geu", !(a < b))};
  return table;
}

// In a conversion the Op's type is the source's, and `mode` has the destination's bits.
void convert_to_real(Thread& thread, const Op& op) {
  const auto convert = [&](auto value) {
    return op.mode == 32 ? slot_of(static_cast<float>(value)) : slot_of(static_cast<double>(value));
  };
  const uint64_t source = thread.get(op.operands[1]);
  thread.set(op.operands[0], op.type.kind != 'f'  ? convert(op.type.value_of(source))
                             : op.type.bits == 32 ? convert(real_of<float>(source))
                                                  : convert(real_of<double>(source)));
}

template <char kind>
void convert_integer(Thread& thread, const Op& op) {
  thread.set(op.operands[0], Type(kind, op.mode).value_of(op.type.value_of(thread.get(op.operands[1]))));
}

// It rounds towards zero, and gives the nearest limit for what does not fit.
template <char kind>
void truncate_real(Thread& thread, const Op& op) {
  const uint64_t source = thread.get(op.operands[1]);
  const double value = op.type.bits == 32 ? real_of<float>(source) : real_of<double>(source);
  const Type to(kind, op.mode);
  const Wide whole = std::isnan(value) ? 0 : static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65));
  thread.set(op.operands[0], std::clamp(whole, -Wide{to.sign}, Wide{to.mask - to.sign}));
}

Op::Run decode_conversion(Statement& statement, Op& op) {
  const Type to = std::exchange(op.type, statement.take_type());
  op.mode = to.bits;
  if (op.type.bits == 0) return nullptr;
  if (to.kind == 'f') return statement.take({".rn"}) || to.bits > op.type.bits ? convert_to_real : nullptr;
  if (op.type.kind != 'f') return to.kind == 's' ? convert_integer<'s'> : convert_integer<'u'>;
  if (!statement.take({".rzi"})) return nullptr;
  return to.kind == 's' ? truncate_real<'s'> : truncate_real<'u'>;
}

void pack(Thread& thread, const Op& op) {
  uint64_t whole = 0;
  for (unsigned i = 0; i < op.count; ++i)
    whole |= (thread.get(op.operands[i + 1]) & op.type.mask) << i * op.type.bits;
  thread.set(op.operands[0], whole);
}

void unpack(Thread& thread, const Op& op) {
  const uint64_t whole = thread.get(op.operands[op.count]);
  for (unsigned i = 0; i < op.count; ++i) thread.set(op.operands[i], whole >> i * op.type.bits);
}

Op::Run decode_move(const Statement& statement, Op& op) {
  op.count = op.operands.size() - 1;
  if (op.count == 1) return on_integers<[](const Integers& x) { return x.raw(0); }>;
  op.type = Type('b', op.type.bits / op.count);
  return statement.operands[0].size() == 1 ? pack : unpack;
}

}  // namespace

Op::Run decode_arithmetic(Statement& statement, Op& op) {
  op.type = statement.take_type();
  if (op.type.bits == 0 || statement.operands.empty()) return nullptr;
  if (statement.name == "mov") return decode_move(statement, op);
  if (op.operands.size() != statement.operands.size()) return nullptr;
  if (statement.name == "cvt") return decode_conversion(statement, op);
  if (statement.name == "selp")
    return on_integers<[](const Integers& x) { return x.raw(x.raw(2) & 1 ? 0 : 1); }>;
  const bool real = op.type.kind == 'f';
  if (real) statement.take({".rn"});
  std::string key(statement.name);
  for (const std::string_view qualifier : std::exchange(statement.qualifiers, {})) key += qualifier;
  const Table& table = real ? real_instructions() : integer_instructions();
  return table.contains(key) ? table.at(key) : nullptr;
}

}  // namespace stand_in::ptx
