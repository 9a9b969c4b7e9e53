#include "policy/spirv/pointers.hpp"

#include <algorithm>
#include <utility>

#include "policy/spirv/access.hpp"

namespace cp::policy::spirv {
namespace {

using flow::integer_node;
using flow::Op;

constexpr int max_nesting = 64;
constexpr uint64_t max_words = 128;

struct Symbols {
  std::unordered_map<Id, uint32_t> functions;  // Those with a body.
  std::unordered_map<Id, uint32_t> variables;
};

bool may_be_global(spv::StorageClass storage) {
  return storage == spv::StorageClassCrossWorkgroup || storage == spv::StorageClassGeneric ||
         storage == spv::StorageClassUniformConstant || storage == spv::StorageClassDeviceOnlyINTEL ||
         storage == spv::StorageClassHostOnlyINTEL;
}

std::string symbol_of(const Index& index, Id id) {
  const std::optional<Linkage> linkage = index.linkage(id);
  return linkage ? linkage->symbol : index.name(id);
}

class Tracer {
 public:
  Tracer(const Index& index, const Symbols& symbols, const Function& function, flow::Function& flow)
      : index_(index), symbols_(symbols), function_(function), flow_(flow) {}

  void run() {
    add_parameters();
    for (const Instruction& instruction : function_.body)
      if (is_wide(instruction.type)) values_[instruction.result] = flow_.reserve();
    for (; site_ < function_.body.size(); ++site_) {
      const Instruction& instruction = function_.body[site_];
      const flow::Value value = evaluate(instruction);
      if (is_wide(instruction.type)) flow_.define(values_[instruction.result], Op::merge, {value});
    }
    if (!returned_.empty()) flow_.results.push_back(flow_.add(Op::merge, returned_));
  }

 private:
  // Whether it can hold a pointer. A vector or aggregate has one node, which stands for all its elements.
  bool is_wide(Id id) const {
    if (id == 0) return false;
    const Instruction& type = index_[id].op == spv::OpTypeVector ? index_[index_[id].at(0)] : index_[id];
    return type.op == spv::OpTypePointer || type.op == spv::OpTypeStruct || type.op == spv::OpTypeArray ||
           (type.op == spv::OpTypeInt && type.at(0) >= 64);
  }

  // Numbers too large to be an offset count as unknown, so that sums of them cannot overflow.
  std::optional<int64_t> small_integer(Id id) const {
    const std::optional<int64_t> number = index_.integer(id);
    return number > INT32_MIN && number < INT32_MAX ? number : std::nullopt;
  }

  void add_parameters() {
    using Kind = flow::Parameter::Kind;
    for (const Instruction& parameter : function_.parameters) {
      const Instruction& type = index_[parameter.type];
      const bool in_register = type.op == spv::OpTypeStruct || type.op == spv::OpTypeArray;
      const bool by_value = index_.is_by_value(parameter.result);
      Kind kind = is_wide(parameter.type) ? Kind::untyped : Kind::integer;
      if (type.op == spv::OpTypePointer)
        kind = type.at(0) == spv::StorageClassWorkgroup ? Kind::shared : Kind::pointer;
      if (by_value || (in_register && flow_.kernel)) kind = Kind::aggregate;
      flow::Value value = flow_.add(Op::parameter, {}, static_cast<int64_t>(flow_.parameters.size()));
      // What follows a dot is the compiler's, as in "out.coerce".
      const std::string name = flow_.kernel ? index_.name(parameter.result) : "";
      flow_.parameters.push_back({kind, name.substr(0, name.find('.'))});
      if (in_register && flow_.kernel) value = move_words(value, parameter.type, true, std::nullopt);
      if (by_value && !flow_.kernel) {
        const flow::Value original = std::exchange(value, flow_.add(Op::slot));
        flow_.copy(value, original, index_.layout(type.at(1)).size);
      }
      values_[parameter.result] = value;
    }
  }

  flow::Value value_of(Id id) {
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    if (!is_wide(index_[id].type)) return integer_node;
    if (++nesting_ > max_nesting) index_.module().refuse("a constant nests too deeply");
    const flow::Value value = constant(index_[id]);
    --nesting_;
    return values_[id] = value;
  }

  flow::Value constant(const Instruction& instruction) {
    if (const auto number = small_integer(instruction.result)) return flow_.add(Op::constant, {}, *number);
    switch (instruction.op) {
      case spv::OpConstantNull:
        return flow_.add(Op::constant);
      case spv::OpUndef:
      case spv::OpConstantComposite:
      case spv::OpSpecConstantComposite:
        return flow_.add(Op::merge, inputs_of(instruction));
      case spv::OpSpecConstantOp: {
        const std::span<const uint32_t> rest = instruction.from(1);
        return compute({static_cast<spv::Op>(instruction.at(0) & spv::OpCodeMask), instruction.type,
                        instruction.result, Words(rest.begin(), rest.end())});
      }
      case spv::OpVariable:
        if (const auto variable = symbols_.variables.find(instruction.result);
            variable != symbols_.variables.end())
          return flow_.add(Op::variable, {}, variable->second);
        return flow_.add(instruction.at(0) == spv::StorageClassWorkgroup ? Op::shared : Op::foreign);
      default:
        return integer_node;
    }
  }

  std::vector<flow::Value> values_of(std::span<const Id> ids) {
    std::vector<flow::Value> values;
    for (const Id id : ids)
      if (index_[id].op != spv::OpLabel) values.push_back(value_of(id));
    return values;
  }

  std::vector<flow::Value> inputs_of(const Instruction& instruction) {
    return values_of(ids_of(index_, instruction));
  }

  flow::Value evaluate(const Instruction& instruction) {
    if (const auto access = access_of(index_, instruction)) return touch(*access);
    switch (instruction.op) {
      case spv::OpFunctionCall:
        return call(instruction);
      case spv::OpReturnValue:
        returned_.push_back(value_of(instruction.at(0)));
        return integer_node;
      case spv::OpVariable: {
        const flow::Value slot = flow_.add(Op::slot);
        if (instruction.operands.size() > 1)
          move_words(slot, index_[instruction.at(1)].type, false, value_of(instruction.at(1)));
        return slot;
      }
      case spv::OpLifetimeStart:
      case spv::OpLifetimeStop:
      case spv::OpPtrEqual:
      case spv::OpPtrNotEqual:
      case spv::OpGenericPtrMemSemantics:
      case spv::OpGroupWaitEvents:
        return integer_node;
      case spv::OpExtInst:
        // Of OpenCL.std, printf and prefetch are left that take pointers. Other sets are debug information.
        return is_wide(instruction.type) ? flow_.add(Op::scramble, inputs_of(instruction)) : integer_node;
      default:
        return compute(instruction);
    }
  }

  flow::Value compute(const Instruction& instruction) {
    switch (instruction.op) {
      case spv::OpAccessChain:
      case spv::OpInBoundsAccessChain:
        return element_address(instruction, false);
      case spv::OpPtrAccessChain:
      case spv::OpInBoundsPtrAccessChain:
        return element_address(instruction, true);
      case spv::OpConvertUToPtr:
        return flow_.add(Op::pointer, {value_of(instruction.at(0))});
      case spv::OpSelect:
      case spv::OpVectorInsertDynamic:
        return flow_.add(Op::merge, {value_of(instruction.at(1)),
                                     value_of(instruction.at(instruction.op == spv::OpSelect ? 2 : 0))});
      case spv::OpBitcast:
      case spv::OpConvertPtrToU:
        if (!is_wide(instruction.type)) return flow_.add(Op::scramble, inputs_of(instruction));
        [[fallthrough]];
      case spv::OpCopyObject:
      case spv::OpPtrCastToGeneric:
      case spv::OpGenericCastToPtr:
      case spv::OpGenericCastToPtrExplicit:
      case spv::OpPtrCastToCrossWorkgroupINTEL:
      case spv::OpCrossWorkgroupCastToPtrINTEL:
      case spv::OpCompositeExtract:
      case spv::OpVectorExtractDynamic:
        return value_of(instruction.at(0));
      case spv::OpPhi:
      case spv::OpUndef:
      case spv::OpCompositeConstruct:
      case spv::OpCompositeInsert:
      case spv::OpVectorShuffle:
        return flow_.add(Op::merge, inputs_of(instruction));
      case spv::OpPtrDiff:
        return flow_.add(Op::scramble, inputs_of(instruction));
      default:
        return arithmetic(instruction);
    }
  }

  flow::Value arithmetic(const Instruction& instruction) {
    const Words ids = ids_of(index_, instruction);
    if (takes_pointer(ids) || instruction.op == spv::OpFunctionPointerCallINTEL) return opaque(ids);
    if (!is_wide(instruction.type) && instruction.op != spv::OpUConvert) return integer_node;
    const std::vector<flow::Value> inputs = values_of(ids);
    if (inputs.size() != 2) return flow_.add(Op::scramble, inputs);
    const spv::Op op = instruction.op;
    if (op == spv::OpIAdd || op == spv::OpISub)
      return flow_.add(op == spv::OpIAdd ? Op::add : Op::subtract, inputs);
    const std::optional<int64_t> number = small_integer(ids[1]);
    if (op == spv::OpIMul) return flow_.add(Op::multiply, {inputs[0]}, number.value_or(0));
    if (op == spv::OpShiftLeftLogical && number >= 0 && number < 20)
      return flow_.add(Op::multiply, {inputs[0]}, 1 << *number);
    const bool sets_low_bits = (op == spv::OpBitwiseOr || op == spv::OpBitwiseXor) && number >= 0;
    if (sets_low_bits || (op == spv::OpBitwiseAnd && number && *number < 0))
      return flow_.add(Op::align, {inputs[0]});
    return flow_.add(Op::scramble, inputs);
  }

  flow::Value element_address(const Instruction& chain, bool from_element) {
    flow::Value address = value_of(chain.at(0));
    Id type = index_.type_of(chain.at(0)).at(1);
    for (const Id step : chain.from(1)) {
      const std::optional<int64_t> number = small_integer(step);
      if (!std::exchange(from_element, false)) {
        const Instruction& whole = index_[type];
        if (whole.op == spv::OpTypeStruct) {
          if (number < 0) index_.module().refuse("id ", chain.result, " names no member of its struct");
          type = whole.at(*number);
          address = flow_.add(Op::offset, {address},
                              static_cast<int64_t>(index_.layout(whole.result).offsets[*number]));
          continue;
        }
        type = whole.at(0);
      }
      if (number == 0) continue;
      const auto bytes = static_cast<int64_t>(index_.layout(type).size);
      if (number && bytes < INT32_MAX) {
        address = flow_.add(Op::offset, {address}, *number * bytes);
        continue;
      }
      // Only a count of bytes can be the difference of two pointers.
      const flow::Value count = value_of(step);
      address = flow_.add(
          Op::add,
          {address, bytes == 1 ? count : flow_.add(Op::multiply, {count}, bytes < INT32_MAX ? bytes : 0)});
    }
    return address;
  }

  flow::Value list(const Access& access, Id pointer, cp_access_kind_t kind) {
    const spv::StorageClass storage = storage_of(index_, pointer);
    const flow::Value address = value_of(pointer);
    const auto form = storage == spv::StorageClassGeneric || access.requested ? flow::Access::Form::generic
                                                                              : flow::Access::Form::global;
    if (may_be_global(storage) || access.requested)
      flow_.accesses.push_back({address, kind, form, access.ordered, site_, access.requested});
    return access.shape == Access::Shape::vector ? flow_.add(Op::align, {address}) : address;
  }

  // Loads, stores or exchanges the pointer-wide words of a value. Returns what it loads.
  flow::Value move_words(flow::Value address, Id type, bool loads, std::optional<flow::Value> stored) {
    if (!is_wide(type)) return integer_node;
    uint64_t words = (index_.layout(type).size + 7) / 8;
    if (words > max_words) {
      words = 1;
      address = flow_.add(Op::align, {address});
    }
    std::vector<flow::Value> loaded;
    for (int64_t offset = 0; offset < static_cast<int64_t>(8 * words); offset += 8) {
      if (loads) loaded.push_back(flow_.add(Op::load, {address}, offset));
      if (stored) flow_.add(Op::store, {address, *stored}, offset);
    }
    const flow::Value value = flow_.add(Op::merge, loaded);
    return index_[type].op == spv::OpTypePointer ? flow_.add(Op::pointer, {value}) : value;
  }

  flow::Value touch(const Access& access) {
    const Id source = access.source.pointer;
    const Id destination = access.destination.pointer;
    if (source && storage_of(index_, source) == spv::StorageClassInput) return integer_node;
    const bool atomic = access.shape == Access::Shape::atomic;
    const flow::Value from = source ? list(access, source, CP_ACCESS_KIND_LOAD) : integer_node;
    if (!destination) return move_words(from, access.type, true, std::nullopt);
    const flow::Value to = list(access, destination, atomic ? CP_ACCESS_KIND_ATOMIC : CP_ACCESS_KIND_STORE);
    if (!source)
      return move_words(to, access.type, atomic, access.data ? value_of(access.data) : integer_node);
    std::optional<uint64_t> bytes = access.count ? small_integer(access.count) : std::nullopt;
    if (access.type && !access.count) bytes = index_.layout(access.type).size;
    flow_.copy(to, from, bytes);
    return integer_node;
  }

  bool takes_pointer(std::span<const Id> ids) const {
    return std::ranges::any_of(ids, [&](Id id) { return is_pointer(index_, id); });
  }

  flow::Value opaque(std::span<const Id> arguments) {
    flow_.accesses.push_back({integer_node, CP_ACCESS_KIND_LOAD, flow::Access::Form::opaque, false, site_});
    return flow_.add(Op::unknown, values_of(arguments));
  }

  flow::Value call(const Instruction& instruction) {
    const std::span<const Id> arguments = instruction.from(1);
    if (const auto callee = symbols_.functions.find(instruction.at(0)); callee != symbols_.functions.end()) {
      if (arguments.size() != index_.function(instruction.at(0)).parameters.size())
        index_.module().refuse("call ", instruction.result, " has the wrong number of arguments");
      flow_.calls.push_back({callee->second, values_of(arguments), site_});
      return flow_.add(Op::result, {static_cast<flow::Value>(flow_.calls.size() - 1)});
    }
    if (takes_pointer(arguments)) return opaque(arguments);
    return is_pointer(index_, instruction.result) ? flow_.add(Op::foreign)
                                                  : flow_.add(Op::scramble, values_of(arguments));
  }

  const Index& index_;
  const Symbols& symbols_;
  const Function& function_;
  flow::Function& flow_;
  std::unordered_map<Id, flow::Value> values_;
  std::vector<flow::Value> returned_;
  uint32_t site_ = 0;
  int nesting_ = 0;
};

}  // namespace

Traced trace_pointers(const Index& index) {
  const Module& module = index.module();
  Traced traced;
  Symbols symbols;
  for (size_t i = 0; i < module.functions.size(); ++i) {
    if (module.functions[i].body.empty()) continue;
    const Id id = module.functions[i].definition.result;
    symbols.functions[id] = traced.functions.size();
    traced.functions.push_back(i);
    traced.program.functions.emplace_back().symbol = symbol_of(index, id);
  }
  for (const EntryPoint& kernel : index.kernels()) {
    flow::Function& function = traced.program.functions[symbols.functions.at(kernel.function)];
    if (std::exchange(function.kernel, true)) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, module.name, ": policies cannot tell kernels '", function.symbol,
           "' and '", kernel.symbol, "' apart, since they are one function");
    }
    function.symbol = kernel.symbol;
  }
  for (const Instruction& global : module.globals) {
    if (global.op == spv::OpConstantFunctionPointerINTEL && symbols.functions.contains(global.at(0)))
      traced.program.functions[symbols.functions[global.at(0)]].address_taken = true;
    if (global.op != spv::OpVariable || index.decoration(global.result, spv::DecorationBuiltIn)) continue;
    const spv::StorageClass storage = storage_of(index, global.result);
    if (!may_be_global(storage) || symbol_of(index, global.result).empty()) continue;
    symbols.variables[global.result] = traced.program.variables.size();
    traced.program.variables.push_back({symbol_of(index, global.result)});
  }
  for (size_t i = 0; i < traced.functions.size(); ++i)
    Tracer(index, symbols, module.functions[traced.functions[i]], traced.program.functions[i]).run();
  return traced;
}

}  // namespace cp::policy::spirv
