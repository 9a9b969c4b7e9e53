// The PTX instructions that the host translates. Shifts by any amount are safe here: define_arithmetic()
// follows.
#include <algorithm>

#include "targets/cpu/pauses.hpp"
#include "targets/cpu/ptx_statement.hpp"

namespace cp::cpu::ptx {
namespace {

class Instruction {
 public:
  Instruction(Statement& statement, Assembly& out) : statement_(statement), name_(statement.name), out_(out) {
    for (int more_types = is_video_shift() ? 2 : 0; more_types > 0; --more_types) require(has("u32"));
    const std::string kind = statement.take(
        {"b8", "b16", "b32", "b64", "u8", "u16", "u32", "u64", "s16", "s32", "s64", "f32", "f64", "pred"});
    is_signed_ = kind.starts_with('s');
    type_ = kind == "f32"                    ? "float"
            : kind == "f64"                  ? "double"
            : kind == "pred" || kind.empty() ? "i1"
                                             : 'i' + kind.substr(1);
    bits_ = bits_of(type_);
    wide_ = cat('i', 2 * bits_);
  }

  void translate() {
    if (name_ == "mov") return move();
    if (name_ == "ld" || name_ == "st") return access();
    if (is_one_of(name_, {"trap", "membar", "bar", "shfl"})) return synchronise();
    if (name_ == "selp") return give(choose(out_.read(statement_[3], "i1"), in(1), in(2)));
    if (!type_.starts_with('i')) return give(real());
    if (name_ == "setp") return compare();
    if (is_one_of(name_, {"add", "addc", "sub", "subc", "mul", "mad", "madc"})) return arithmetic();
    if (name_ == "popc") return give(out_.call(type_, "@llvm.ctpop." + type_, {{type_, in(1)}}));
    if (name_ == "clz")
      return give(out_.call(type_, "@llvm.ctlz." + type_, {{type_, in(1)}, {"i1", "false"}}));
    give(bitwise());
  }

 private:
  bool is_video_shift() const { return name_ == "vshl" || name_ == "vshr"; }
  bool has(std::string_view modifier) { return !statement_.take({modifier}).empty(); }
  static void require(bool condition) {
    if (!condition) throw Untranslated();
  }
  std::string in(size_t index) { return out_.read(statement_[index], type_); }
  void give(const std::string& value) { out_.write(statement_[0], {type_, value}); }
  std::string op(std::string_view name, const std::string& a, const std::string& b) {
    return out_.add(name, ' ', type_, ' ', a, ", ", b);
  }
  std::string wide_op(std::string_view name, const std::string& a, const std::string& b) {
    return out_.add(name, ' ', wide_, ' ', a, ", ", b);
  }
  std::string widened(const std::string& value, bool is_signed = false) {
    return out_.add(is_signed ? "sext " : "zext ", type_, ' ', value, " to ", wide_);
  }
  std::string half_of(const std::string& wide, bool high) {
    return out_.convert({wide_, wide_op("lshr", wide, cat(high ? bits_ : 0))}, type_);
  }
  std::string choose(const std::string& test, const std::string& a, const std::string& b) {
    return out_.add("select i1 ", test, ", ", type_, ' ', a, ", ", type_, ' ', b);
  }
  std::string at_most(const std::string& value, unsigned limit) {
    return choose(op("icmp ult", value, cat(limit)), value, cat(limit));
  }
  // The registers of `{a, b}`, or the one of `a`.
  static Strings elements(const std::string& operand) {
    const auto list = llvm::split_list(operand.starts_with('{') ? llvm::inside(operand) : operand);
    require(!list.empty());
    return {list.begin(), list.end()};
  }

  void move() {
    const Strings to = elements(statement_[0]);
    const Strings from = elements(statement_[1]);
    if (to.size() == 1 && from.size() == 1) return out_.write(to[0], {type_, out_.read(from[0], type_)});
    require(type_.starts_with('i') && bits_ >= 8 * to.size() * from.size());
    std::string whole = "0";
    for (size_t i = 0, bits = bits_ / from.size(); i < from.size(); ++i) {
      const std::string part = out_.convert({cat('i', bits), out_.read(from[i], cat('i', bits))}, type_);
      whole = op("or", whole, op("shl", part, cat(i * bits)));
    }
    for (size_t i = 0, bits = bits_ / to.size(); i < to.size(); ++i)
      out_.write(to[i],
                 {cat('i', bits), out_.convert({type_, op("lshr", whole, cat(i * bits))}, cat('i', bits))});
  }

  // As with __ldcg and its like, a hint for a GPU's caches changes only whether the access must be repeated.
  void access() {
    const bool loads = name_ == "ld";
    require(out_.predicate.empty() && bits_ >= 8);
    has("global");
    statement_.take({"v2", "v4"});
    const bool read_only = has("nc");
    const std::string hint = statement_.take({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
    const std::string order = statement_.take({"volatile", "relaxed", "acquire", "release"});
    if (!order.empty()) statement_.take({"cta", "gpu", "sys"});
    const bool repeated =
        !order.empty() || (loads && !read_only && (out_.is_volatile || hint == "cg" || hint == "cv"));
    const std::string start = cat(loads ? "load " : "store ", repeated ? "volatile " : "", type_);
    const std::string base = out_.address(statement_[loads ? 1 : 0]);
    const Strings values = elements(statement_[loads ? 0 : 1]);
    if (order == "release") out_.lines.emplace_back("fence release");
    for (size_t i = 0; i < values.size(); ++i) {
      const std::string place = cat(", ptr ", out_.add("getelementptr ", type_, ", ptr ", base, ", i64 ", i),
                                    ", align ", bits_ / 8);
      if (loads) {
        const std::string value = out_.add(start, place);
        out_.write(values[i], is_signed_
                                  ? llvm::Value{"i128", out_.add("sext ", type_, ' ', value, " to i128")}
                                  : llvm::Value{type_, value});
      } else {
        out_.lines.push_back(cat(start, ' ', out_.read(values[i], type_), place));
      }
    }
    if (order == "acquire") out_.lines.emplace_back("fence acquire");
  }

  void synchronise() {
    require(out_.predicate.empty());
    if (name_ == "trap") {
      out_.call("void", "@llvm.trap", {});
    } else if (name_ == "membar") {
      require(!statement_.take({"cta", "gl", "sys"}).empty());
      out_.lines.emplace_back("fence seq_cst");
    } else if (name_ == "bar") {
      require(has("sync") && statement_.operands == Strings{"0"});
      out_.call("void", barrier_mark, {});
    } else {
      shuffle();
    }
  }

  // The third source holds the last lane of a segment, and from bit 8 on the lane bits that choose the
  // segment.
  void shuffle() {
    const std::string way = statement_.take({"up", "down", "bfly", "idx"});
    require(has("sync") && type_ == "i32" && !way.empty());
    const std::string lane = out_.read("%laneid", type_);
    const std::string segment = op("and", op("lshr", in(3), "8"), "31");
    const std::string within = op("xor", segment, "31");
    const std::string first = op("and", lane, segment);
    const std::string bound = op("or", first, op("and", in(3), within));
    const std::string amount = op("and", in(2), "31");
    const std::string wanted = way == "idx" ? op("or", first, op("and", amount, within))
                                            : op(way == "up"     ? "sub"
                                                 : way == "down" ? "add"
                                                                 : "xor",
                                                 lane, amount);
    const std::string valid = op(way == "up" ? "icmp sge" : "icmp sle", wanted, bound);
    const std::string value = out_.call(
        "i32", "@__cp_warp_shuffle", {{"i32", in(4)}, {"i32", in(1)}, {"i32", choose(valid, wanted, lane)}});
    const auto results = split(statement_[0], '|');
    out_.write(std::string(trim(results[0])), {type_, value});
    if (results.size() > 1) out_.write(std::string(trim(results[1])), {"i1", valid});
  }

  void compare() {
    const std::string how = statement_.take({"eq", "ne", "lt", "le", "gt", "ge"});
    require(!how.empty() && statement_.operands.size() == 3);
    const char* sign = how == "eq" || how == "ne" ? "" : is_signed_ ? "s" : "u";
    out_.write(statement_[0], {"i1", op(cat("icmp ", sign, how), in(1), in(2))});
  }

  void arithmetic() {
    const bool multiplies = name_.starts_with('m');
    const bool subtracts = name_.starts_with("sub");
    std::string first = in(1);
    if (multiplies) {
      const std::string part = statement_.take({"lo", "hi", "wide"});
      require(!part.empty());
      const std::string product = wide_op("mul", widened(first, is_signed_), widened(in(2), is_signed_));
      if (part == "wide") {
        require(name_ != "madc");
        const std::string added = name_ == "mul" ? "0" : out_.read(statement_[3], wide_);
        return out_.write(statement_[0], {wide_, wide_op("add", product, added)});
      }
      first = half_of(product, part == "hi");
      if (name_ == "mul") return give(first);
    }
    const char* step = subtracts ? "sub" : "add";
    std::string total = wide_op(step, widened(first), widened(in(multiplies ? 3 : 2)));
    if (name_.ends_with('c')) {
      require(!out_.carry.value.empty() && out_.carry.borrow == subtracts);
      total = wide_op(step, total, out_.convert({"i1", out_.carry.value}, wide_));
    }
    if (has("cc")) {
      require(out_.predicate.empty());
      out_.carry = {op("icmp ne", half_of(total, true), "0"), subtracts};
    }
    give(half_of(total, false));
  }

  std::string bitwise() {
    const auto amount = [&](size_t index) {
      return out_.convert({"i32", out_.read(statement_[index], "i32")}, type_);
    };
    const auto byte = [&](size_t index) { return op("and", amount(index), "255"); };
    const auto ones = [&](const std::string& count) { return op("xor", op("shl", "-1", count), "-1"); };
    if (is_one_of(name_, {"and", "or", "xor"})) return op(name_, in(1), in(2));
    if (name_ == "not") return op("xor", in(1), "-1");
    require(bits_ >= 32);
    if (name_ == "shl") return op("shl", in(1), amount(2));
    if (name_ == "shr") return op(is_signed_ ? "ashr" : "lshr", in(1), amount(2));
    if (name_ == "brev") return out_.call(type_, "@llvm.bitreverse." + type_, {{type_, in(1)}});
    if (name_ == "bfe" && !is_signed_) return op("and", op("lshr", in(1), byte(2)), ones(byte(3)));
    if (name_ == "bfe") {
      const std::string spare = op("sub", cat(bits_), at_most(byte(3), bits_));
      return op("ashr", op("shl", op("ashr", in(1), byte(2)), spare), spare);
    }
    if (name_ == "bfi") {
      const std::string field = op("shl", ones(byte(4)), byte(3));
      return op("xor", in(2), op("and", op("xor", op("shl", in(1), byte(3)), in(2)), field));
    }
    require(bits_ == 32 && !is_signed_);
    if (name_ == "lop3") return look_up();
    if (is_video_shift()) {
      require(has("clamp") && has("add"));
      return op("add", op(name_ == "vshl" ? "shl" : "lshr", in(1), in(2)), in(3));
    }
    const std::string both = wide_op("or", widened(in(1)), wide_op("shl", widened(in(2)), "32"));
    if (name_ == "prmt") return permute(both);
    const std::string way = statement_.take({"l", "r"});
    const std::string limit = statement_.take({"wrap", "clamp"});
    require(name_ == "shf" && !way.empty() && !limit.empty());
    const std::string count = widened(limit == "wrap" ? op("and", in(3), "31") : at_most(in(3), 32));
    return half_of(wide_op(way == "l" ? "shl" : "lshr", both, count), way == "l");
  }

  // Bit i of lop3's table is the result where the three sources have the bits of i.
  std::string look_up() {
    std::string result = "0";
    for (unsigned row = 0; row < 8; ++row) {
      std::string term = op("ashr", op("shl", in(4), cat(31 - row)), "31");
      for (unsigned source = 1; source <= 3; ++source)
        term = op("and", term, op("xor", in(source), (row & (8U >> source)) != 0 ? "0" : "-1"));
      result = op("or", result, term);
    }
    return result;
  }

  // Each four bits of the last source choose one of eight bytes, or with their top bit that byte's sign.
  std::string permute(const std::string& bytes) {
    std::string result = "0";
    for (unsigned i = 0; i < 4; ++i) {
      const std::string choice = op("lshr", in(3), cat(4 * i));
      const std::string place = widened(op("shl", op("and", choice, "7"), "3"));
      const std::string top = op("shl", half_of(wide_op("lshr", bytes, place), false), "24");
      const std::string byte = choose(op("icmp ne", op("and", choice, "8"), "0"), op("ashr", top, "31"), top);
      result = op("or", result, op("shl", op("lshr", byte, "24"), cat(8 * i)));
    }
    return result;
  }

  // An approximate instruction gets the accurate result.
  std::string real() {
    const std::string suffix = cat(".f", bits_);
    const bool flushes = type_ == "float" && has("ftz");
    const auto flushed = [&](const std::string& value) {
      if (!flushes) return value;
      const std::string size = out_.call(type_, "@llvm.fabs" + suffix, {{type_, value}});
      return choose(op("fcmp olt", size, "0x3810000000000000"), op("fmul", value, "0.0"), value);
    };
    const auto source = [&](size_t index) { return llvm::Value{type_, flushed(in(index))}; };
    statement_.take({"rn", "approx"});
    if (is_one_of(name_, {"add", "sub", "mul"}))
      return flushed(op('f' + name_, source(1).text, source(2).text));
    if (name_ == "fma")
      return flushed(out_.call(type_, "@llvm.fma" + suffix, {source(1), source(2), source(3)}));
    if (name_ == "rcp") return flushed(op("fdiv", "1.0", source(1).text));
    if (name_ == "rsqrt") return op("fdiv", "1.0", out_.call(type_, "@llvm.sqrt" + suffix, {source(1)}));
    if (name_ == "tanh" && type_ == "float") return out_.call(type_, "@tanhf", {source(1)});
    require(is_one_of(name_, {"sqrt", "sin", "cos", "ex2", "lg2"}));
    const std::string function = name_ == "ex2" ? "exp2" : name_ == "lg2" ? "log2" : name_;
    return flushed(out_.call(type_, cat("@llvm.", function, suffix), {source(1)}));
  }

  Statement& statement_;
  const std::string& name_;
  Assembly& out_;
  std::string type_;
  std::string wide_;  // The integer type of twice the bits.
  unsigned bits_;
  bool is_signed_;
};

}  // namespace

void translate(Statement statement, Assembly& out) {
  Instruction(statement, out).translate();
  if (!statement.modifiers.empty()) throw Untranslated();
}

}  // namespace cp::cpu::ptx
