// The sizes, alignments and members of LLVM IR types, and the type of an instruction's result.
#include <algorithm>
#include <bit>

#include "ir/llvm/ir.hpp"
#include "support/error.hpp"

namespace cp::llvm {
namespace {

constexpr int max_nesting = 200;
constexpr uint64_t max_size = uint64_t{1} << 48;

bool is_struct(std::string_view type) { return type.starts_with('{') || type.starts_with("<{"); }

std::vector<std::string_view> fields_of(std::string_view type) {
  return split_list(inside(type.starts_with('<') ? inside(type) : type));
}

// The length and element type of an array or vector type.
std::pair<uint64_t, std::string> elements_of(std::string_view type) {
  std::string_view rest = inside(type);
  const uint64_t count = parse_number(take_token(rest)).value_or(0);
  take_token(rest);
  return {count, std::string(trim(rest))};
}

uint64_t scalar_bits(std::string_view type) {
  if (type == "half" || type == "bfloat") return 16;
  if (type == "float") return 32;
  if (type == "double" || type.starts_with("ptr")) return 64;
  if (type == "fp128" || type == "x86_fp80") return 128;
  return type.starts_with('i') ? std::min<uint64_t>(parse_number(type.substr(1)).value_or(0), 1 << 23) : 0;
}

class Measurer {
 public:
  explicit Measurer(const Module& module) : module_(module) {}

  Layout measure(std::string_view type, int depth = 0) {
    if (depth > max_nesting) refuse(type, "nests too deeply");
    if (const auto named = module_.types.find(type); named != module_.types.end()) {
      if (!known_.contains(named->first)) {
        const Layout layout = named->second == "opaque" ? Layout{} : measure(named->second, depth + 1);
        known_[named->first] = layout;
      }
      return known_[named->first];
    }
    if (is_struct(type)) {
      Layout whole;
      for (const auto field : fields_of(type)) place(whole, field, type, depth);
      return {round_up(whole.size, whole.alignment), whole.alignment};
    }
    if (type.starts_with('[')) {
      const auto [count, element] = elements_of(type);
      const Layout one = measure(element, depth + 1);
      if (one.size != 0 && count > max_size / one.size) refuse(type, "is too large");
      return {count * one.size, one.alignment};
    }
    const auto [lanes, element] = lanes_of(type);
    const uint64_t bits = std::clamp<uint64_t>(lanes, 1, 1 << 24) * scalar_bits(element);
    if (bits == 0) refuse(type, "has no size");
    const uint64_t size = std::bit_ceil((bits + 7) / 8);
    return {size, lanes != 0 ? size : std::min<uint64_t>(size, 16)};
  }

  // Appends a field to a struct and returns its offset.
  uint64_t place(Layout& whole, std::string_view field, std::string_view type, int depth) {
    const Layout one = measure(field, depth + 1);
    const uint64_t alignment = type.starts_with('<') ? 1 : one.alignment;
    const uint64_t offset = round_up(whole.size, alignment);
    whole = {offset + one.size, std::max(whole.alignment, alignment)};
    if (whole.size > max_size) refuse(type, "is too large");
    return offset;
  }

  [[noreturn]] void refuse(std::string_view type, std::string_view why) const {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, module_.name, ": the type '", type.substr(0, 100), "' ", why);
  }

 private:
  const Module& module_;
  std::map<std::string_view, Layout> known_;
};

std::string with_lanes(uint64_t lanes, std::string_view element) {
  return lanes == 0 ? std::string(element) : cat('<', lanes, " x ", element, '>');
}

}  // namespace

std::pair<uint64_t, std::string> lanes_of(std::string_view type) {
  if (!type.starts_with('<') || is_struct(type)) return {0, std::string(type)};
  return elements_of(type);
}

Layout Module::layout(std::string_view type) const { return Measurer(*this).measure(type); }

std::pair<std::string, uint64_t> Module::member(std::string_view type, uint64_t index) const {
  Measurer measurer(*this);
  if (const auto named = types.find(type); named != types.end()) type = named->second;
  if (!is_struct(type)) {
    const std::string element = elements_of(type).second;
    return {element, index * measurer.measure(element).size};
  }
  auto all = fields(type);
  if (index >= all.size()) measurer.refuse(type, cat("has no member ", index));
  return std::move(all[index]);
}

std::vector<std::pair<std::string, uint64_t>> Module::fields(std::string_view type) const {
  Measurer measurer(*this);
  if (const auto named = types.find(type); named != types.end()) type = named->second;
  std::vector<std::pair<std::string, uint64_t>> placed;
  Layout whole;
  for (const std::string_view field : fields_of(type))
    placed.emplace_back(field, measurer.place(whole, field, type, 0));
  return placed;
}

std::string Module::result_type(const Instruction& instruction) const {
  const std::string& opcode = instruction.opcode;
  const auto& operands = instruction.operands;
  if (opcode == "alloca") return "ptr";
  if (opcode == "getelementptr") {
    uint64_t lanes = 0;
    for (const Value& operand : operands) lanes = std::max(lanes, lanes_of(operand.type).first);
    return with_lanes(lanes, lanes_of(operands[0].type).second);
  }
  if (!instruction.type.empty()) return instruction.type;
  if (instruction.result.empty() || operands.empty()) return "void";
  const auto [lanes, element] = lanes_of(operands[0].type);
  if (opcode == "icmp" || opcode == "fcmp") return with_lanes(lanes, "i1");
  if (opcode == "select" || opcode == "atomicrmw") return operands[1].type;
  if (opcode == "cmpxchg") return cat("{ ", operands[1].type, ", i1 }");
  if (opcode == "extractelement") return element;
  if (opcode == "shufflevector") return with_lanes(lanes_of(operands[2].type).first, element);
  std::string type = operands[0].type;
  for (size_t i = 1; opcode == "extractvalue" && i < operands.size(); ++i) {
    type = member(type, parse_number(operands[i].text).value_or(0)).first;
  }
  return type;
}

}  // namespace cp::llvm
