#include "policy/llvm/pointers.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "support/error.hpp"

namespace cp::policy::llvm {
namespace {

using flow::integer_node;
using flow::Op;

// AMD's and NVIDIA's numbers agree.
constexpr uint32_t shared_space = 3;
constexpr uint32_t stack_space = 5;
constexpr int max_nesting = 64;
constexpr uint64_t max_words = 128;

uint32_t space_of(std::string_view type) {
  return parse_number(inside(find_word(lanes_of(type).second, "addrspace"))).value_or(0);
}

bool is_pointer(std::string_view type) { return lanes_of(type).second.starts_with("ptr"); }

// Whether it can hold a pointer. A vector or aggregate has one node, which stands for all its elements.
bool is_wide(std::string_view type) {
  const std::string element = lanes_of(type).second;
  return element.starts_with("ptr") || element == "i64" || element == "i128" ||
         element.find_first_of("%{[") != std::string::npos;
}

// Numbers too large to be an offset count as unknown, so that sums of them cannot overflow.
std::optional<int64_t> small_integer(std::string_view text) {
  if (text.starts_with("splat ")) return small_integer(typed_value(inside(text)).text.substr(0, 20));
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool valid =
      error == std::errc() && end == text.data() + text.size() && number > INT32_MIN && number < INT32_MAX;
  return valid ? std::optional(number) : std::nullopt;
}

struct Symbols {
  std::map<std::string_view, uint32_t> functions;  // Those with a body.
  std::map<std::string_view, uint32_t> variables;
  std::set<std::string_view> shared;
};

// Module::member, with each type measured once however often the code steps into it.
class Members {
 public:
  explicit Members(const Module& module) : module_(module) {}

  std::pair<std::string, uint64_t> field(const std::string& type, uint64_t index) {
    const auto [place, added] = fields_.try_emplace(type);
    if (added) place->second = module_.fields(type);
    return index < place->second.size() ? place->second[index] : module_.member(type, index);
  }

  // An array's or a vector's element and its size.
  std::pair<std::string, uint64_t> element(const std::string& type) {
    const auto [place, added] = elements_.try_emplace(type);
    if (added) place->second = module_.member(type, 1);
    return place->second;
  }

 private:
  const Module& module_;
  std::map<std::string, std::vector<std::pair<std::string, uint64_t>>> fields_;
  std::map<std::string, std::pair<std::string, uint64_t>> elements_;
};

class Tracer {
 public:
  Tracer(const Module& module, const Interface& interface, const Symbols& symbols, Members& members,
         Traced& traced, uint32_t index)
      : module_(module),
        interface_(interface),
        symbols_(symbols),
        members_(members),
        traced_(traced),
        function_(module.functions[traced.functions[index]]),
        flow_(traced.program.functions[index]) {}

  void run() {
    add_parameters();
    for (const Block& block : function_.blocks) {
      for (const Instruction& instruction : block.instructions) {
        if (!instruction.result.empty() && is_wide(module_.result_type(instruction)))
          values_[instruction.result] = flow_.reserve();
      }
    }
    for (const Block& block : function_.blocks) {
      for (const Instruction& instruction : block.instructions) {
        const flow::Value value = evaluate(instruction);
        if (values_.contains(instruction.result))
          flow_.define(values_[instruction.result], Op::merge, {value});
      }
    }
    if (!returned_.empty()) flow_.results.push_back(flow_.add(Op::merge, returned_));
  }

 private:
  void add_parameters() {
    using Kind = flow::Parameter::Kind;
    const auto kernel = interface_.kernels.find(flow_.symbol);
    flow_.kernel = kernel != interface_.kernels.end();
    for (size_t i = 0; i < function_.parameters.size(); ++i) {
      const Function::Parameter& parameter = function_.parameters[i];
      if (flow_.kernel && i >= kernel->second.size()) {
        values_[parameter.name] = flow_.add(Op::shared);
        continue;
      }
      Kind kind = is_wide(parameter.type) ? Kind::untyped : Kind::integer;
      if (is_pointer(parameter.type))
        kind = space_of(parameter.type) == shared_space ? Kind::shared : Kind::pointer;
      if (!value_type(parameter).empty()) kind = Kind::aggregate;
      flow_.parameters.push_back({kind, flow_.kernel ? kernel->second[i] : ""});
      flow::Value value = flow_.add(Op::parameter, {}, static_cast<int64_t>(i));
      if (kind == Kind::aggregate && !flow_.kernel) {
        const flow::Value original = std::exchange(value, flow_.add(Op::slot));
        flow_.copy(value, original, module_.layout(value_type(parameter)).size);
      }
      values_[parameter.name] = value;
    }
  }

  flow::Value address_of(std::string_view name) {
    if (const auto variable = symbols_.variables.find(name); variable != symbols_.variables.end()) {
      return flow_.add(Op::variable, {}, variable->second);
    }
    if (const auto function = symbols_.functions.find(name); function != symbols_.functions.end()) {
      traced_.program.functions[function->second].address_taken = true;
    }
    return flow_.add(symbols_.shared.contains(name) ? Op::shared : Op::foreign);
  }

  flow::Value value_of(const Value& value) {
    const std::string& text = value.text;
    if (text.starts_with('%')) return values_.contains(text) ? values_[text] : integer_node;
    if (text == "undef" || text == "poison") return flow_.add(Op::merge);
    if (text == "null" || text == "zeroinitializer") return flow_.add(Op::constant);
    if (const auto number = small_integer(text)) return flow_.add(Op::constant, {}, *number);
    if (text.find('@') == std::string::npos) return integer_node;
    if (const auto instruction = as_instruction(text); instruction && !text.starts_with("splat")) {
      if (++nesting_ > max_nesting)
        fail(CP_RESULT_ERROR_INVALID_IMAGE, module_.name, ": a constant nests too deeply");
      const flow::Value result = compute(Instruction(*instruction));
      --nesting_;
      return result;
    }
    std::vector<flow::Value> addresses;
    for_each_name(text, "@", [&](std::string_view name) { addresses.push_back(address_of(name)); });
    return flow_.add(Op::merge, addresses);
  }

  std::vector<flow::Value> values_of(const std::vector<Value>& operands) {
    std::vector<flow::Value> values;
    values.reserve(operands.size());
    for (const Value& operand : operands) values.push_back(value_of(operand));
    return values;
  }

  uint32_t site(const Instruction& instruction) {
    traced_.sites.push_back(&instruction);
    return traced_.sites.size() - 1;
  }

  flow::Value evaluate(const Instruction& instruction) {
    if (const auto access = access_of(instruction)) return touch(*access);
    if (instruction.opcode == "call") return call(instruction);
    if (instruction.opcode == "ret" && !instruction.operands.empty())
      returned_.push_back(value_of(instruction.operands[0]));
    if (!values_.contains(instruction.result) && is_one_of(instruction.opcode, {"trunc", "bitcast"}) &&
        values_.contains(instruction.operands[0].text))
      return flow_.add(Op::scramble, {value_of(instruction.operands[0])});
    return values_.contains(instruction.result) ? compute(instruction) : integer_node;
  }

  flow::Value compute(const Instruction& instruction) {
    static const auto& copies = *new std::map<std::string_view, std::pair<size_t, size_t>>{
        {"bitcast", {0, 1}},       {"addrspacecast", {0, 1}}, {"ptrtoint", {0, 1}},
        {"ptrtoaddr", {0, 1}},     {"freeze", {0, 1}},        {"extractelement", {0, 1}},
        {"extractvalue", {0, 1}},  {"insertelement", {0, 2}}, {"insertvalue", {0, 2}},
        {"shufflevector", {0, 2}}, {"select", {1, 3}},        {"phi", {0, SIZE_MAX}}};
    const std::string& opcode = instruction.opcode;
    if (opcode == "alloca") return flow_.add(Op::slot);
    if (opcode == "getelementptr") return element_address(instruction);
    const std::vector<flow::Value> inputs = values_of(instruction.operands);
    if (const auto copy = copies.find(opcode); copy != copies.end()) {
      const auto [first, end] = copy->second;
      return flow_.add(Op::merge, std::span(inputs).subspan(first, std::min(end, inputs.size()) - first));
    }
    if (opcode == "inttoptr") return flow_.add(Op::pointer, {inputs[0]});
    if (inputs.size() != 2) return flow_.add(Op::scramble, inputs);
    if (opcode == "add" || opcode == "sub")
      return flow_.add(opcode == "add" ? Op::add : Op::subtract, inputs);
    if (opcode == "or" && has_word(instruction.text, "disjoint")) return flow_.add(Op::add, inputs);
    const auto number = small_integer(instruction.operands[1].text);
    if (opcode == "mul") return flow_.add(Op::multiply, {inputs[0]}, number.value_or(0));
    if (opcode == "shl" && number >= 0 && number < 20)
      return flow_.add(Op::multiply, {inputs[0]}, 1 << *number);
    if (number && (opcode == "and" ? *number < 0 : (opcode == "or" || opcode == "xor") && *number >= 0)) {
      return flow_.add(Op::align, {inputs[0]});
    }
    return flow_.add(Op::scramble, inputs);
  }

  flow::Value element_address(const Instruction& instruction) {
    flow::Value address = value_of(instruction.operands[0]);
    std::string type = cat("[0 x ", instruction.type, ']');
    for (size_t i = 1; i < instruction.operands.size(); ++i) {
      const Value& index = instruction.operands[i];
      const auto named = module_.types.find(type);
      const std::string& body = named == module_.types.end() ? type : named->second;
      uint64_t bytes = 0;
      if (body.starts_with('{') || body.starts_with("<{")) {
        // A vector of addresses repeats the field's number in each lane.
        const auto lanes =
            index.text.starts_with('<') ? split_list(inside(index.text)) : std::vector<std::string_view>();
        std::tie(type, bytes) = members_.field(
            type, small_integer(lanes.empty() ? index.text : typed_value(lanes[0]).text).value_or(0));
        address = flow_.add(Op::offset, {address}, static_cast<int64_t>(bytes));
        continue;
      }
      std::tie(type, bytes) = members_.element(type);
      const auto number = small_integer(index.text);
      if (number && bytes < INT32_MAX) {
        address = flow_.add(Op::offset, {address}, *number * static_cast<int64_t>(bytes));
        continue;
      }
      // Only a count of bytes can be the difference of two pointers.
      const flow::Value count = value_of(index);
      address = flow_.add(
          Op::add,
          {address, bytes == 1 ? count : flow_.add(Op::multiply, {count}, bytes < INT32_MAX ? bytes : 0)});
    }
    return address;
  }

  flow::Value list(const Access& access, const Value& address, cp_access_kind_t kind) {
    const flow::Value value = value_of(address);
    const uint32_t space = space_of(address.type);
    if (access.requested || (space != shared_space && space != stack_space)) {
      const auto form =
          space == 0 || access.requested ? flow::Access::Form::generic : flow::Access::Form::global;
      flow_.accesses.push_back(
          {value, kind, form, access.ordered, site(*access.instruction), access.requested});
    }
    return value;
  }

  // Returns what it loads.
  flow::Value touch(const Access& access) {
    const bool atomic = access.shape == Access::Shape::atomic;
    const flow::Value from = access.source ? list(access, *access.source, CP_ACCESS_KIND_LOAD) : integer_node;
    const flow::Value to = access.destination ? list(access, *access.destination,
                                                     atomic ? CP_ACCESS_KIND_ATOMIC : CP_ACCESS_KIND_STORE)
                                              : integer_node;
    if (access.source && access.destination) flow_.copy(to, from, parse_number(access.size.text));
    if (!is_wide(access.data.type)) return integer_node;

    std::vector<flow::Value> loaded;
    if (access.source && !access.mask.text.empty())
      loaded.push_back(value_of(access.instruction->operands.back()));
    const flow::Value stored = access.destination ? value_of(access.data) : integer_node;
    const uint64_t words =
        access.shape == Access::Shape::scattered ? 1 : (module_.layout(access.data.type).size + 7) / 8;
    for (uint64_t word = 0; word < (words > max_words ? 1 : words); ++word) {
      flow::Value address = access.destination ? to : from;
      if (words > max_words || access.shape == Access::Shape::buffer)
        address = flow_.add(Op::align, {address});
      const auto offset = static_cast<int64_t>(8 * word);
      if (access.source || atomic) loaded.push_back(flow_.add(Op::load, {address}, offset));
      if (access.destination) flow_.add(Op::store, {address, stored}, offset);
    }
    const flow::Value value = flow_.add(Op::merge, loaded);
    return is_pointer(access.data.type) ? flow_.add(Op::pointer, {value}) : value;
  }

  flow::Value call(const Instruction& instruction) {
    static constexpr std::string_view inert[] = {
        "@llvm.lifetime.", "@llvm.assume",     "@llvm.prefetch", "@llvm.experimental.noalias.",
        "@llvm.dbg.",      "@llvm.invariant.", "@llvm.stack",    "@llvm.objectsize.",
        "@llvm.amdgcn.is."};
    if (std::ranges::any_of(inert, [&](std::string_view name) { return instruction.is_call(name); }))
      return integer_node;
    const std::vector<flow::Value> arguments = values_of(instruction.operands);
    if (const auto callee = symbols_.functions.find(instruction.callee); callee != symbols_.functions.end()) {
      flow_.calls.push_back({callee->second, arguments, site(instruction)});
      return flow_.add(Op::result, {static_cast<flow::Value>(flow_.calls.size() - 1)});
    }
    if (instruction.is_call("@llvm.ptrmask.") && !arguments.empty())
      return flow_.add(Op::align, {arguments[0]});
    static constexpr std::string_view copies[] = {"@llvm.amdgcn.make.buffer.rsrc",
                                                  "@llvm.amdgcn.readfirstlane", "@llvm.amdgcn.readlane"};
    if (!arguments.empty() &&
        std::ranges::any_of(copies, [&](auto name) { return instruction.is_call(name); }))
      return arguments[0];
    const bool takes_pointer =
        std::ranges::any_of(instruction.operands, [](const Value& each) { return is_pointer(each.type); });
    const bool direct = instruction.is_call("@");
    if (direct && (!takes_pointer || instruction.callee == "@free" ||
                   interface_.runtime.contains(symbol_of(instruction.callee)))) {
      return is_pointer(instruction.type) ? flow_.add(Op::foreign) : flow_.add(Op::scramble, arguments);
    }
    flow_.accesses.push_back(
        {integer_node, CP_ACCESS_KIND_LOAD, flow::Access::Form::opaque, false, site(instruction)});
    return flow_.add(Op::unknown, arguments);
  }

  const Module& module_;
  const Interface& interface_;
  const Symbols& symbols_;
  Members& members_;
  Traced& traced_;
  const Function& function_;
  flow::Function& flow_;
  std::map<std::string_view, flow::Value> values_;
  std::vector<flow::Value> returned_;
  int nesting_ = 0;
};

}  // namespace

Traced trace_pointers(const Module& module, const Interface& interface) {
  Traced traced;
  Symbols symbols;
  for (size_t index = 0; index < module.functions.size(); ++index) {
    if (module.functions[index].blocks.empty()) continue;
    symbols.functions[module.functions[index].name] = traced.functions.size();
    traced.functions.push_back(index);
    traced.program.functions.emplace_back().symbol = symbol_of(module.functions[index].name);
  }
  for (const Global& global : module.globals) {
    if (global.name.starts_with("@llvm.")) continue;
    for_each_name(global.value + global.suffix, "@", [&](std::string_view name) {
      if (symbols.functions.contains(name))
        traced.program.functions[symbols.functions[name]].address_taken = true;
    });
    if (global.address_space() == shared_space) {
      symbols.shared.insert(global.name);
    } else if (!has_word(global.prefix, "private")) {
      symbols.variables[global.name] = traced.program.variables.size();
      traced.program.variables.push_back({symbol_of(global.name)});
    }
  }
  Members members(module);
  for (uint32_t index = 0; index < traced.functions.size(); ++index)
    Tracer(module, interface, symbols, members, traced, index).run();
  return traced;
}

}  // namespace cp::policy::llvm
