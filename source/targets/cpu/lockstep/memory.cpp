#include "targets/cpu/lockstep/memory.hpp"

#include <algorithm>

namespace cp::cpu::lockstep {
namespace {

constexpr int deepest_derivation = 16;
constexpr uint64_t widest_spacing = 4;  // In elements, as for a member of a float4.

bool is_index(std::string_view type) { return is_one_of(type, {"i32", "i64", "ptr"}); }

}  // namespace

bool fits_one_access(int64_t stride, uint64_t size) {
  return stride >= 0 && stride % size == 0 && stride / size <= widest_spacing;
}

std::string Memory::both(const std::string& first, const std::string& second) {
  if (first == "true" || second == "true") return first == "true" ? second : first;
  return out_.add("select i1 ", first, ", i1 ", second, ", i1 false");
}

// The value must have a stride. Where it can, this follows sums and products on lane 0 alone, which is
// cheaper than comparing the vector.
Series Memory::series_of(const llvm::Value& value, int depth) {
  if (values_.is_uniform(value.text)) return {value.text, "true"};
  if (const auto given = given_.find(value.text); given != given_.end()) return given->second;
  const std::pair key(values_.block, value.text);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  std::optional<Series> series;
  if (depth < deepest_derivation && !values_.shapes.is_left_behind(value.text, values_.block))
    series = derived(*values_.shapes.definitions.find(value.text), depth + 1);
  return known_[key] = series ? *series : observed(value, values_.shapes.stride(value.text).value_or(0));
}

std::optional<Series> Memory::derived(const llvm::Instruction& instruction, int depth) {
  const auto& [opcode, operands] = std::tie(instruction.opcode, instruction.operands);
  const auto is_suitable = [&](const llvm::Value& each) {
    return is_index(each.type) && values_.shapes.stride(each.text);
  };
  if (!std::ranges::all_of(operands, is_suitable)) return std::nullopt;
  if (is_one_of(opcode, {"zext", "sext"})) return extended(operands[0], opcode, depth);
  if (is_one_of(opcode, {"trunc", "bitcast"})) {
    const auto [first, holds] = series_of(operands[0], depth);
    return Series{out_.add(opcode, ' ', operands[0].type, ' ', first, " to ", instruction.type), holds};
  }
  if (opcode == "getelementptr") {
    std::string text = cat("getelementptr ", instruction.type);
    std::string holds = "true";
    for (const llvm::Value& operand : operands) {
      const bool widens = operand.type == "i32" && !values_.is_uniform(operand.text);
      const Series part = widens ? extended(operand, "sext", depth) : series_of(operand, depth);
      text += cat(", ", widens ? "i64" : operand.type, ' ', part.first);
      holds = both(holds, part.holds);
    }
    return Series{out_.add(text), holds};
  }
  const bool adds = instruction.text.starts_with("or disjoint");
  if (!adds && !is_one_of(opcode, {"add", "sub", "mul"}) &&
      (opcode != "shl" || !parse_number(operands[1].text)))
    return std::nullopt;
  const Series left = series_of(operands[0], depth);
  const Series right = series_of(operands[1], depth);
  return Series{out_.add(adds ? "add" : opcode, ' ', operands[0].type, ' ', left.first, ", ", right.first),
                both(left.holds, right.holds)};
}

// A series of i32 stays one as i64 only if it does not wrap around before the last lane.
Series Memory::extended(const llvm::Value& value, std::string_view opcode, int depth) {
  const auto [narrow, holds] = series_of(value, depth);
  const std::string first = out_.add(opcode, " i32 ", narrow, " to i64");
  const int64_t span = values_.shapes.stride(value.text).value_or(0) * (out_.lanes - 1);
  if (span == 0) return {first, holds};
  const std::string last = out_.add("add i64 ", first, ", ", span);
  const std::string wrapped = out_.add(opcode, " i32 ", out_.add("trunc i64 ", last, " to i32"), " to i64");
  return {first, both(holds, out_.add("icmp eq i64 ", last, ", ", wrapped))};
}

// Compares the vector with the series that starts at its lane 0.
Series Memory::observed(const llvm::Value& value, int64_t stride) {
  const std::string& type = value.type;
  const std::string vector = out_.frozen(type, values_.vector(value));
  const std::string first = out_.lane_of(type, vector, "0");
  const std::string wanted = type == "ptr"
                                 ? out_.add("getelementptr i8, ptr ", first, ", ", out_.vector_of("i64"), " ",
                                            out_.steps("i64", stride))
                                 : out_.add("add ", out_.vector_of(type), ' ', out_.splat({type, first}),
                                            ", ", out_.steps(type, stride));
  const std::string others =
      out_.those(values_.mask, out_.add("icmp ne ", out_.vector_of(type), ' ', vector, ", ", wanted));
  return {first, out_.add("icmp eq i32 ", others, ", 0")};
}

// Lane i accesses element i * spacing from `address`.
std::string Memory::in_one_access(const llvm::Instruction& instruction, const std::string& address,
                                  int spacing) {
  const bool loads = instruction.opcode == "load";
  const std::string type = loads ? instruction.type : instruction.operands[0].type;
  const std::string alignment = cat(llvm::alignment_in(instruction.text, 1));
  std::string stored = loads ? "" : values_.vector(instruction.operands[0]);
  if (spacing == 0 && loads)
    return out_.splat({type, out_.add("load ", type, ", ptr ", address, ", align ", alignment)});
  if (spacing == 0) {  // The last lane's value stays, as it does when the lanes run one after another.
    const std::string above = out_.call("i32", "@llvm.ctlz.i32", {{"i32", values_.mask}, {"i1", "true"}});
    const std::string last = out_.lane_of(type, stored, out_.add("xor i32 ", above, ", 31"));
    out_.put("store ", type, ' ', last, ", ptr ", address, ", align ", alignment);
    return {};
  }
  const int count = out_.lanes * spacing;
  const auto spread = [&](std::string_view element, const std::string& vector, const std::string& gaps) {
    return spacing == 1 ? vector : out_.pick(out_.vector_of(element), vector, gaps, count, [&](int i) {
      return i % spacing == 0 ? i / spacing : out_.lanes;
    });
  };
  const llvm::Value flags{out_.vector_of("i1", count),
                          spread("i1", out_.flags(values_.mask), "zeroinitializer")};
  const std::string whole = out_.vector_of(type, count);
  const std::string suffix = cat(out_.mangled(type, count), ".p0");
  const llvm::Value aligned{
      "i32", cat(std::min(llvm::alignment_in(instruction.text, 1), out_.module.layout(type).size))};
  const llvm::Value result = loads ? out_.variable(whole) : llvm::Value();
  const auto masked = [&] {
    if (loads) {
      out_.write(result, out_.call(whole, "@llvm.masked.load." + suffix,
                                   {{"ptr", address}, aligned, flags, {whole, "zeroinitializer"}}));
    } else {
      out_.call("void", "@llvm.masked.store." + suffix,
                {{whole, spread(type, stored, "poison")}, {"ptr", address}, aligned, flags});
    }
  };
  const auto plain = [&] {
    const std::string place = cat(", ptr ", address, ", align ", aligned.text);
    loads ? out_.write(result, out_.add("load ", whole, place))
          : out_.put("store ", whole, ' ', stored, place);
  };
  // Some processors fetch ahead only for accesses that have no mask. Before AVX-512, a masked store is slow
  // too.
  const bool avoids_mask = !values_.shapes.is_in_cache(instruction) || (!loads && out_.level < 4);
  if (spacing == 1 && avoids_mask)
    out_.branch(out_.add("icmp eq i32 ", values_.mask, ", ", static_cast<int32_t>(~0U >> (32 - out_.lanes))),
                plain, masked);
  else
    masked();
  if (!loads) return {};
  const std::string loaded = out_.read(result);
  return spacing == 1 ? loaded
                      : out_.pick(whole, loaded, "poison", out_.lanes, [&](int i) { return i * spacing; });
}

std::string Memory::access(const llvm::Instruction& instruction) {
  const bool loads = instruction.opcode == "load";
  const std::string type = loads ? instruction.type : instruction.operands[0].type;
  if (!is_element(type) || type == "i1") return values_.run_in_each_lane(instruction);
  const llvm::Value& pointer = instruction.operands.back();
  const auto size = static_cast<int64_t>(out_.module.layout(type).size);
  const std::optional<int64_t> guess = values_.shapes.stride(pointer.text);
  const int64_t stride = guess.value_or(size);
  const bool has_masked_form = size >= 4 || out_.level >= 4;
  if (!fits_one_access(stride, size) || (stride != 0 && !has_masked_form))
    return values_.run_in_each_lane(instruction);

  const Series series = guess ? series_of(pointer) : observed(pointer, stride);
  const auto at_once = [&] {
    return in_one_access(instruction, series.first, static_cast<int>(stride / size));
  };
  if (series.holds == "true") return at_once();
  const llvm::Value result = loads ? out_.variable(out_.vector_of(type)) : llvm::Value();
  const auto keep = [&](const std::string& vector) {
    if (loads) out_.write(result, vector);
  };
  const std::string likely = out_.call("i1", "@llvm.expect.i1", {{"i1", series.holds}, {"i1", "true"}});
  out_.branch(likely, [&] { keep(at_once()); }, [&] { keep(values_.run_in_each_lane(instruction)); });
  return loads ? out_.read(result) : "";
}

}  // namespace cp::cpu::lockstep
