#include "targets/cpu/lockstep/warp_functions.hpp"

#include <algorithm>

#include "targets/cpu/pauses.hpp"

namespace cp::cpu::lockstep {
namespace {

constexpr int lanes = lanes_in(Group::warp);

// Lane i gets lane `sources[i]` of a vector of i32. The processor permutes one register, so each register of
// the result is chosen among permutations of all. With constant sources, LLVM removes the needless ones.
std::string permuted(Writer& out, const std::string& vector, const std::string& sources) {
  const int width = out.level >= 4 ? 16 : 8;
  const std::string type = out.vector_of("i32", width);
  const char* permute = out.level >= 4 ? "@llvm.x86.avx512.permvar.si.512" : "@llvm.x86.avx2.permd";
  const auto part = [&](const std::string& whole, int first) {
    return out.pick(out.vector_of("i32"), whole, "poison", width, [&](int i) { return first + i; });
  };
  std::string result = "poison";
  for (int to = 0; to < lanes; to += width) {
    const std::string wanted = part(sources, to);
    std::string chosen = out.call(type, permute, {{type, part(vector, 0)}, {type, wanted}});
    for (int from = width; from < lanes; from += width) {
      const std::string offered = out.call(type, permute, {{type, part(vector, from)}, {type, wanted}});
      const std::string is_there = out.add("icmp sge ", type, ' ', wanted, ", splat (i32 ", from, ')');
      chosen = out.add("select ", out.vector_of("i1", width), ' ', is_there, ", ", type, ' ', offered, ", ",
                       type, ' ', chosen);
    }
    const std::string widened = out.pick(type, chosen, "poison", lanes, [&](int i) { return i % width; });
    result = out.pick(out.vector_of("i32"), result, widened, lanes,
                      [&](int i) { return i / width == to / width ? lanes + i : i; });
  }
  return result;
}

// The same for i64, a lane at a time. That is slower, but a policy can follow an address through it.
std::string permuted_addresses(Writer& out, const std::string& vector, const std::string& sources) {
  std::string result = "poison";
  for (int lane = 0; lane < lanes; ++lane) {
    const std::string taken = out.lane_of("i64", vector, out.lane_of("i32", sources, cat(lane)));
    result = out.add("insertelement <32 x i64> ", result, ", i64 ", taken, ", i32 ", lane);
  }
  return result;
}

// A lane that takes no part offers 0.
std::string shuffle(const llvm::Value& value, const llvm::Value& source, Values& values) {
  Writer& out = values.out;
  const std::string offered =
      out.blend(values.mask, value.type, out.frozen(value.type, values.vector(value)), "zeroinitializer");
  if (values.is_uniform(source.text))
    return out.lane_of(value.type, offered, out.add("and i32 ", source.text, ", 31"));
  const std::string sources =
      out.add("and <32 x i32> ", out.frozen("i32", values.vector(source)), ", splat (i32 31)");
  if (value.type == "i32") return permuted(out, offered, sources);
  const llvm::Instruction* definition = values.shapes.definitions.find(value.text);
  if (definition != nullptr && definition->opcode == "ptrtoint")
    return permuted_addresses(out, offered, sources);
  const std::string words = out.add("bitcast <32 x i64> ", offered, " to <64 x i32>");
  const auto half = [&](int which) {
    return permuted(out, out.pick("<64 x i32>", words, "poison", lanes, [&](int i) { return 2 * i + which; }),
                    sources);
  };
  const std::string low = half(0);
  const std::string joined =
      out.pick(out.vector_of("i32"), low, half(1), 2 * lanes, [](int i) { return i / 2 + i % 2 * lanes; });
  return out.add("bitcast <64 x i32> ", joined, " to <32 x i64>");
}

// The scalar that the lanes in `counted` reduce to.
std::string reduce(Writer& out, WarpOperation operation, const std::string& vector,
                   const std::string& counted) {
  struct Reduction {
    WarpOperation operation;
    const char* name;
    const char* neutral;
  };
  static constexpr Reduction reductions[] = {
      {WarpOperation::add, "add", "0"},   {WarpOperation::min, "umin", "-1"},
      {WarpOperation::max, "umax", "0"},  {WarpOperation::bit_and, "and", "-1"},
      {WarpOperation::bit_or, "or", "0"}, {WarpOperation::bit_xor, "xor", "0"}};
  const Reduction& chosen = *std::ranges::find(reductions, operation, &Reduction::operation);
  const std::string terms =
      out.blend(counted, "i32", out.frozen("i32", vector), out.splat({"i32", chosen.neutral}));
  return out.call("i32", cat("@llvm.vector.reduce.", chosen.name, '.', out.mangled("i32")),
                  {{out.vector_of("i32"), terms}});
}

// Splits the active lanes into groups that have the same `key`. Each lane gets the scalar that `result` gives
// for its group, from the group's lanes and their key.
std::string by_groups(Values& values, const llvm::Value& key,
                      const std::function<std::string(const std::string&, const std::string&)>& result) {
  Writer& out = values.out;
  const std::string keys = out.frozen(key.type, values.vector(key));
  const llvm::Value results = out.variable(out.vector_of(key.type));
  out.write(results, "poison");
  out.until_none_left(values.mask, [&](const std::string& left) {
    const std::string own = out.lane_of(key.type, keys, out.first_lane(left));
    const std::string group = out.those_with(left, keys, {key.type, own});
    out.write(results, out.splat({key.type, result(group, own)}), group);
    return out.without(left, group);
  });
  return out.read(results);
}

}  // namespace

std::string run_warp_function(const llvm::Instruction& mark, Values& values) {
  Writer& out = values.out;
  const WarpOperation operation = pause_of(mark).operation;
  if (operation == WarpOperation::active) return values.mask;
  const llvm::Value& named = mark.operands.at(0);
  const llvm::Value& value = mark.operands.at(1);
  if (operation <= WarpOperation::wide_shuffle) return shuffle(value, mark.operands.at(2), values);
  if (operation == WarpOperation::match) {
    const std::string equal = by_groups(values, value, [&](const std::string& group, const std::string&) {
      return out.add("zext i32 ", group, " to i64");
    });
    return out.add("and <32 x i64> ", equal, ", ",
                   out.add("zext <32 x i32> ", values.vector(named), " to <32 x i64>"));
  }
  const std::string terms = values.vector(value);
  const auto total = [&](const std::string& mask) {
    return reduce(out, operation, terms, out.add("and i32 ", values.mask, ", ", mask));
  };
  if (values.is_uniform(named.text)) return total(named.text);
  return by_groups(values, named, [&](const std::string&, const std::string& mask) { return total(mask); });
}

std::string lanes_named(const llvm::Value& named, Values& values) {
  if (values.is_uniform(named.text)) return named.text;
  return reduce(values.out, WarpOperation::bit_or, values.vector(named), values.mask);
}

}  // namespace cp::cpu::lockstep
