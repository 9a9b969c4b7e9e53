#include "targets/cpu/ptx_statement.hpp"

#include <algorithm>
#include <charconv>

#include "targets/cpu/context.hpp"

namespace cp::cpu::ptx {
namespace {

// PTX writes integers as C does, and reals by their bits: 0f3F800000.
std::optional<llvm::Value> literal(std::string_view text) {
  const bool negative = text.starts_with('-');
  text = trim(text.substr(negative ? 1 : 0));
  if (text.ends_with('U')) text.remove_suffix(1);
  const std::string start = lower_case(text.substr(0, 2));
  const int base = is_one_of(start, {"0x", "0f", "0d"}) ? 16
                   : start == "0b"                      ? 2
                   : text.starts_with('0')              ? 8
                                                        : 10;
  if (base == 16 || base == 2) text.remove_prefix(2);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  const bool real = start == "0f" || start == "0d";
  if (error != std::errc() || end != text.data() + text.size() || (real && negative)) return {};
  return llvm::Value{start == "0f" ? "float"
                     : real        ? "double"
                                   : "i64",
                     cat(static_cast<int64_t>(negative ? -number : number))};
}

}  // namespace

std::string Statement::take(std::initializer_list<std::string_view> words) {
  const auto found =
      std::ranges::find_if(modifiers, [&](const auto& each) { return is_one_of(each, words); });
  if (found == modifiers.end()) return {};
  std::string word = *found;
  modifiers.erase(found);
  return word;
}

const std::string& Statement::operator[](size_t index) const {
  if (index >= operands.size()) throw Untranslated();
  return operands[index];
}

unsigned bits_of(std::string_view type) {
  if (type == "half" || type == "bfloat") return 16;
  if (type == "float") return 32;
  if (type == "double" || type == "ptr") return 64;
  const auto bits = parse_number(type.substr(1));
  if (!type.starts_with('i') || !bits) throw Untranslated();
  return *bits;
}

std::string Assembly::call(std::string_view type, std::string_view function,
                           const std::vector<llvm::Value>& arguments) {
  Strings types;
  Strings typed;
  for (const auto& [kind, text] : arguments) {
    types.push_back(kind);
    typed.push_back(cat(kind, ' ', text));
  }
  declarations.insert(cat("declare ", type, ' ', function, '(', join(types), ") convergent nounwind"));
  const std::string text = cat("call ", type, ' ', function, '(', join(typed), ')');
  if (type != "void") return add(text);
  lines.push_back(text);
  return {};
}

std::string Assembly::convert(const llvm::Value& value, const std::string& type) {
  if (value.type == type) return value.text;
  const unsigned from = bits_of(value.type);
  const unsigned to = bits_of(type);
  std::string bits =
      add(value.type == "ptr" ? "ptrtoint " : "bitcast ", value.type, ' ', value.text, " to i", from);
  if (from != to) bits = add(from < to ? "zext i" : "trunc i", from, ' ', bits, " to i", to);
  return add(type == "ptr" ? "inttoptr i" : "bitcast i", to, ' ', bits, " to ", type);
}

std::string Assembly::lane() {
  const auto plus_scaled = [&](const char* index, const char* size, const std::string& outer) {
    const std::string scaled = add("mul i32 ", special_register(size), ", ", outer);
    return add("add i32 ", special_register(index), ", ", scaled);
  };
  const std::string thread =
      plus_scaled("tid.x", "ntid.x", plus_scaled("tid.y", "ntid.y", special_register("tid.z")));
  return add("and i32 ", thread, ", 31");
}

// Reads a special register of 32 bits. `name` has no % sign.
std::string Assembly::special_register(std::string_view name) {
  for (const Index& index : indices) {
    for (const char axis : {'x', 'y', 'z'}) {
      if (name == cat(index.name, '.', axis)) return call("i32", cat(index_intrinsic, name), {});
    }
  }
  if (name == "laneid") return lane();
  if (!is_one_of(name, {"lanemask_eq", "lanemask_lt", "lanemask_le", "lanemask_gt", "lanemask_ge"}))
    throw Untranslated();
  if (name.ends_with("eq")) return add("shl i32 1, ", lane());
  // lt is the complement of ge, and le of gt.
  const bool with_own = name.ends_with("ge") || name.ends_with("lt");
  const std::string above = add("shl i32 ", with_own ? "-1, " : "-2, ", lane());
  return name.ends_with("ge") || name.ends_with("gt") ? above : add("xor i32 ", above, ", -1");
}

std::string Assembly::read(const std::string& operand, const std::string& type) {
  if (const auto found = registers.find(operand); found != registers.end())
    return convert(found->second, type);
  if (operand.starts_with('!') && type == "i1")
    return add("xor i1 ", read(operand.substr(1), type), ", true");
  if (is_one_of(operand, {"%clock", "%clock64", "%globaltimer"}))
    return convert({"i64", call("i64", "@__cp_clock", {})}, type);
  if (operand.starts_with('%')) return convert({"i32", special_register(operand.substr(1))}, type);
  const auto number = literal(operand == "WARP_SZ" ? "32" : operand);
  // Where a real of another type is wanted, PTX converts the number. Taking its bits would be wrong.
  if (!number || (!type.starts_with('i') && number->type != type)) throw Untranslated();
  return convert({"i64", number->text}, type);
}

void Assembly::write(const std::string& operand, const llvm::Value& value) {
  if (operand == "_") return;
  const auto found = registers.find(operand);
  if (found == registers.end()) throw Untranslated();
  auto& [type, text] = found->second;
  const std::string given = convert(value, type);
  text =
      predicate.empty() ? given : add("select i1 ", predicate, ", ", type, ' ', given, ", ", type, ' ', text);
}

std::string Assembly::address(const std::string& operand) {
  const auto parts = split(llvm::inside(operand), '+');
  if (!operand.starts_with('[') || parts.size() > 2) throw Untranslated();
  const auto base = registers.find(std::string(trim(parts[0])));
  if (base == registers.end() || bits_of(base->second.type) != 64) throw Untranslated();
  const std::string pointer = convert(base->second, "ptr");
  const std::string offset(parts.size() == 2 ? trim(parts[1]) : "0");
  const auto given = registers.find(offset);  // A constant operand may be negative.
  const llvm::Value step = given != registers.end() ? given->second : llvm::Value{"i64", read(offset, "i64")};
  return add("getelementptr i8, ptr ", pointer, ", ", step.type, ' ', step.text);
}

}  // namespace cp::cpu::ptx
