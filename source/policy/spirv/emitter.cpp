#include "policy/spirv/emitter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace cp::policy::spirv {
namespace {

constexpr uint64_t widest_message = 16;
constexpr uint64_t max_unrolled_messages = 16;
constexpr uint64_t max_parts = 1024;
constexpr int max_nesting = 32;

uint64_t aligned_by(uint64_t alignment, uint64_t offset) {
  return uint64_t{1} << std::countr_zero(alignment | offset);
}

}  // namespace

Emitter::Place Emitter::Place::operator+(uint64_t more) const {
  return {bytes, storage, control, offset + more, aligned_by(alignment, more)};
}

// The largest that fits.
const Emitter::Unit& Emitter::unit_for(uint64_t size, uint64_t alignment) {
  static constexpr Unit units[] = {{"uint4", 32, 4}, {"uint3", 32, 3},  {"ulong", 64, 1}, {"uint2", 32, 2},
                                   {"uint", 32, 1},  {"ushort", 16, 1}, {"uchar", 8, 1}};
  return *std::find_if(std::begin(units), std::end(units) - 1,
                       [&](const Unit& unit) { return unit.size() <= size && unit.bits / 8 <= alignment; });
}

bool Emitter::count_parts(Id id, int depth, uint64_t& parts) const {
  const Type type = describe(id);
  if (depth > max_nesting || ++parts > max_parts) return false;
  if (type.op == spv::OpTypeInt || type.op == spv::OpTypeFloat || type.op == spv::OpTypePointer)
    return type.size <= 8 && (type.op == spv::OpTypePointer || input_[id].at(0) == 8 * type.size);
  if (type.op == spv::OpTypeVector) {
    const spv::Op element = input_[type.element].op;
    if (type.count < 2 || type.count > 16 || (element != spv::OpTypeInt && element != spv::OpTypeFloat))
      return false;
  }
  for (uint64_t i = 0; i < type.count; ++i)
    if (!count_parts(type.element ? type.element : input_[id].at(i), depth + 1, parts)) return false;
  return type.op == spv::OpTypeVector || type.op == spv::OpTypeArray || type.op == spv::OpTypeStruct;
}

std::string Emitter::obstacle(const Access& access) const {
  if (access.shape == Access::Shape::fixed) return "this built-in function has no form with cache controls";
  uint64_t parts = 0;
  if (access.shape == Access::Shape::copy || count_parts(access.type, 0, parts)) return {};
  return "no message moves this type, or it has too many parts";
}

Id Emitter::add(spv::Op op, Id type, const Words& operands) {
  code_->push_back({op, type, type ? output_.new_id() : 0, operands});
  return code_->back().result;
}

Id Emitter::integer_type(uint32_t bits) {
  if (bits != 32) {
    output_.intern(spv::OpCapability, 0,
                   {bits == 8    ? spv::CapabilityInt8
                    : bits == 16 ? spv::CapabilityInt16
                                 : spv::CapabilityInt64});
  }
  const Id id = output_.intern(spv::OpTypeInt, 0, {bits, 0});
  made_[id] = {id, spv::OpTypeInt, bits / 8};
  return id;
}

Id Emitter::vector_type(Id element, uint64_t count) {
  if (count == 1) return element;
  if (count > 4) output_.intern(spv::OpCapability, 0, {spv::CapabilityVector16});
  const Id id = output_.intern(spv::OpTypeVector, 0, {element, static_cast<uint32_t>(count)});
  made_[id] = {id, spv::OpTypeVector, describe(element).size * count, element, count};
  return id;
}

Id Emitter::type_of(const Unit& unit) { return vector_type(integer_type(unit.bits), unit.count); }

Id Emitter::pointer_type(uint32_t storage, Id type) {
  return output_.intern(spv::OpTypePointer, 0, {storage, type});
}

Id Emitter::constant(uint32_t bits, uint64_t value) {
  Words words{static_cast<uint32_t>(value)};
  if (bits == 64) words.push_back(value >> 32);
  return output_.intern(spv::OpConstant, integer_type(bits), words);
}

Id Emitter::widened(Id integer) {
  return input_.type_of(integer).at(0) == 64 ? integer : add(spv::OpUConvert, integer_type(64), {integer});
}

Emitter::Type Emitter::describe(Id id) const {
  if (const auto made = made_.find(id); made != made_.end()) return made->second;
  const Instruction& type = input_[id];
  switch (type.op) {
    case spv::OpTypeVector:
      return {id, type.op, input_.layout(type.at(0)).size * type.at(1), type.at(0), type.at(1)};
    case spv::OpTypeArray:
      return {id, type.op, 0, type.at(0), static_cast<uint64_t>(input_.integer(type.at(1)).value_or(-1))};
    case spv::OpTypeStruct:
      return {id, type.op, 0, 0, type.operands.size()};
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
    case spv::OpTypePointer:
      return {id, type.op, input_.layout(id).size};
    default:
      return {id, type.op};
  }
}

Emitter::Place Emitter::place_of(const Access::Side& side, uint64_t alignment, cp_access_kind_t kind,
                                 cp_access_flags_t flags) {
  const spv::StorageClass given = storage_of(input_, side.pointer);
  Place place{side.pointer, flags ? spv::StorageClassCrossWorkgroup : given,
              flags ? &control_for(kind, flags) : nullptr, 0,
              aligned_by(side.alignment ? side.alignment : alignment, widest_message)};
  const Id bytes = pointer_type(place.storage, integer_type(8));
  if (given != place.storage && given != spv::StorageClassGeneric) {
    place.bytes =
        add(spv::OpConvertUToPtr, bytes, {add(spv::OpConvertPtrToU, integer_type(64), {side.pointer})});
    return place;
  }
  // A generic pointer gets here only if all its origins are operands, which are global.
  const Id pointee = input_.type_of(side.pointer).at(1);
  if (given != place.storage)
    place.bytes = add(spv::OpGenericCastToPtr, pointer_type(place.storage, pointee), {place.bytes});
  place.bytes = add(spv::OpBitcast, bytes, {place.bytes});
  return place;
}

Emitter::Place Emitter::advanced(const Place& place, Id bytes, uint64_t multiple) {
  return {add(spv::OpPtrAccessChain, pointer_type(place.storage, integer_type(8)), {place.bytes, bytes}),
          place.storage, place.control, place.offset, aligned_by(place.alignment, multiple)};
}

Id Emitter::builtin(const std::string& name, Id result, const Words& parameters) {
  Id& id = builtins_[name];
  if (!id) id = import_function(input_, output_, name, result, parameters);
  return id;
}

// Bytes and half words travel in whole words.
Id Emitter::builtin_message(Id pointer, const Control& control, const Unit& unit, Id value) {
  const bool narrow = unit.bits < 32;
  const Id word = integer_type(32);
  const Id carrier = narrow ? word : type_of(unit);
  const Id address = pointer_type(spv::StorageClassCrossWorkgroup, type_of(unit));
  const Id offset = constant(32, 0);
  const Id option = constant(32, control.builtin);
  if (!value) {
    const Id callee = builtin(cat(builtin_prefix, "load_global_", unit.name, narrow ? "_to_uint" : ""),
                              carrier, {address, word, word});
    const Id loaded = add(spv::OpFunctionCall, carrier, {callee, pointer, offset, option});
    return narrow ? add(spv::OpUConvert, type_of(unit), {loaded}) : loaded;
  }
  const Id nothing = output_.intern(spv::OpTypeVoid, 0, {});
  const Id callee = builtin(cat(builtin_prefix, "store_global_", unit.name, narrow ? "_from_uint" : ""),
                            nothing, {address, word, carrier, word});
  if (narrow) value = add(spv::OpUConvert, word, {value});
  add(spv::OpFunctionCall, nothing, {callee, pointer, offset, value, option});
  return 0;
}

Id Emitter::message(const Place& place, const Unit& unit, Id value) {
  const Id type = type_of(unit);
  const Id address = pointer_type(place.storage, type);
  const Id bytes = place.offset ? advanced(place, constant(64, place.offset), 0).bytes : place.bytes;
  Id pointer = unit.bits == 8 ? bytes : add(spv::OpBitcast, address, {bytes});
  if (place.control && mechanism_ == Mechanism::builtins)
    return builtin_message(pointer, *place.control, unit, value);
  if (place.control) {
    // A decoration holds for every access through its pointer, so this access gets a pointer of its own.
    pointer = add(spv::OpPtrAccessChain, address, {pointer, constant(32, 0)});
    const uint32_t decoration = value ? store_control_decoration : load_control_decoration;
    output_.intern(spv::OpCapability, 0, {cache_controls_capability});
    output_.intern(spv::OpExtension, 0, with_string({}, "SPV_INTEL_cache_controls"));
    output_.add({spv::OpDecorate, 0, 0, {pointer, decoration, 0, place.control->first}});
    output_.add({spv::OpDecorate, 0, 0, {pointer, decoration, 1, place.control->shared}});
  }
  const auto alignment = static_cast<uint32_t>(place.alignment);
  // Intel's compiler drops the decorations of accesses that it merges, and it merges no volatile ones.
  uint32_t operands = spv::MemoryAccessAlignedMask;
  if (place.control) operands |= spv::MemoryAccessVolatileMask;
  if (value) return add(spv::OpStore, 0, {pointer, value, operands, alignment});
  return add(spv::OpLoad, type, {pointer, operands, alignment});
}

Id Emitter::move(const Place& place, const Type& type, Id value) {
  if (type.op == spv::OpTypeStruct || type.op == spv::OpTypeArray) return move_parts(place, type, value);
  if (type.op == spv::OpTypePointer) return move_as(place, type, describe(integer_type(64)), value);
  const Unit& unit = unit_for(type.size, place.alignment);
  if (type.id == type_of(unit)) return message(place, unit, value);
  // Compilers do not all cast between vectors of three and vectors of other lengths.
  if (type.size == unit.size() && (unit.count == 3) == (type.count == 3))
    return move_as(place, type, describe(type_of(unit)), value);
  if (type.op != spv::OpTypeVector)
    return move_as(place, type, describe(vector_type(integer_type(unit.bits), type.size * 8 / unit.bits)),
                   value);
  const bool in_chunks = unit.size() == widest_message && type.size % widest_message == 0;
  return in_chunks ? move_chunks(place, type, value) : move_parts(place, type, value);
}

Id Emitter::move_as(const Place& place, const Type& type, const Type& other, Id value) {
  const bool pointer = type.op == spv::OpTypePointer;
  if (value)
    return move(place, other, add(pointer ? spv::OpConvertPtrToU : spv::OpBitcast, other.id, {value}));
  return add(pointer ? spv::OpConvertUToPtr : spv::OpBitcast, type.id, {move(place, other, 0)});
}

Id Emitter::move_parts(const Place& place, const Type& type, Id value) {
  Id whole = value ? 0 : output_.intern(spv::OpUndef, type.id, {});
  for (uint32_t i = 0; i < type.count; ++i) {
    const Type part = describe(type.element ? type.element : input_[type.id].at(i));
    const uint64_t offset = type.op == spv::OpTypeStruct  ? input_.layout(type.id).offsets[i]
                            : type.op == spv::OpTypeArray ? i * input_.layout(part.id).size
                                                          : i * part.size;
    const Id moved =
        move(place + offset, part, value ? add(spv::OpCompositeExtract, part.id, {value, i}) : 0);
    if (!value) whole = add(spv::OpCompositeInsert, type.id, {moved, whole, i});
  }
  return whole;
}

// A long vector, as shorter ones that each fill a message.
Id Emitter::move_chunks(const Place& place, const Type& type, Id value) {
  const uint64_t width = type.size / type.count;
  const Type chunk = describe(vector_type(type.element, widest_message / width));
  Id whole = value ? 0 : output_.intern(spv::OpUndef, type.id, {});
  for (uint32_t first = 0; first < type.count; first += chunk.count) {
    Words shuffle{value, value};
    for (uint32_t i = 0; i < chunk.count; ++i) shuffle.push_back(first + i);
    const Id moved =
        move(place + first * width, chunk, value ? add(spv::OpVectorShuffle, chunk.id, shuffle) : 0);
    for (uint32_t i = 0; !value && i < chunk.count; ++i) {
      whole = add(spv::OpCompositeInsert, type.id,
                  {add(spv::OpCompositeExtract, type.element, {moved, i}), whole, first + i});
    }
  }
  return whole;
}

void Emitter::copy(const Access& access, Policy applied) {
  const uint64_t natural = access.count ? 1 : input_.layout(access.type).alignment;
  const Place from = place_of(access.source, natural, CP_ACCESS_KIND_LOAD, applied.load);
  const Place to = place_of(access.destination, natural, CP_ACCESS_KIND_STORE, applied.store);
  const std::optional<int64_t> known =
      access.count ? input_.integer(access.count) : static_cast<int64_t>(input_.layout(access.type).size);
  if (known < 0) return copy_in_loop(to, from, widened(access.count), unit_for(1, 1));
  const auto size = static_cast<uint64_t>(*known);
  const uint64_t alignment = std::min(from.alignment, to.alignment);
  uint64_t done = 0;
  if (const Unit& unit = unit_for(size, alignment); size / unit.size() > max_unrolled_messages) {
    done = size - size % unit.size();
    copy_in_loop(to, from, constant(64, done), unit);
  }
  while (done < size) {
    // A compiler may take a plain access of three words for one of four.
    const Unit& unit = unit_for(std::bit_floor(size - done), aligned_by(alignment, done));
    message(to + done, unit, message(from + done, unit, 0));
    done += unit.size();
  }
}

// In a function of its own, so that the caller's blocks stay as they are.
void Emitter::copy_in_loop(Place to, Place from, Id bytes, const Unit& unit) {
  const Id nothing = output_.intern(spv::OpTypeVoid, 0, {});
  const Id size = integer_type(64);
  const Words signature{nothing, pointer_type(to.storage, integer_type(8)),
                        pointer_type(from.storage, integer_type(8)), size};
  Function loop{{spv::OpFunction,
                 nothing,
                 output_.new_id(),
                 {spv::FunctionControlInlineMask, output_.intern(spv::OpTypeFunction, 0, signature)}}};
  add(spv::OpFunctionCall, nothing, {loop.definition.result, to.bytes, from.bytes, bytes});

  Code* const caller = std::exchange(code_, &loop.parameters);
  to.bytes = add(spv::OpFunctionParameter, signature[1], {});
  from.bytes = add(spv::OpFunctionParameter, signature[2], {});
  bytes = add(spv::OpFunctionParameter, size, {});
  code_ = &loop.body;
  const Words ids{output_.new_id(), output_.new_id(), output_.new_id(), output_.new_id(), output_.new_id()};
  const Id entry = ids[0], test = ids[1], step = ids[2], end = ids[3], next = ids[4];
  loop.body.push_back({spv::OpLabel, 0, entry});
  add(spv::OpBranch, 0, {test});
  loop.body.push_back({spv::OpLabel, 0, test});
  const Id at = add(spv::OpPhi, size, {constant(64, 0), entry, next, step});
  const Id more = add(spv::OpULessThan, output_.intern(spv::OpTypeBool, 0, {}), {at, bytes});
  add(spv::OpBranchConditional, 0, {more, step, end});
  loop.body.push_back({spv::OpLabel, 0, step});
  const Id moved = message(advanced(from, at, unit.size()), unit, 0);
  message(advanced(to, at, unit.size()), unit, moved);
  loop.body.push_back({spv::OpIAdd, size, next, {at, constant(64, unit.size())}});
  add(spv::OpBranch, 0, {test});
  loop.body.push_back({spv::OpLabel, 0, end});
  add(spv::OpReturn, 0, {});
  code_ = caller;
  output_.functions.push_back(std::move(loop));
}

void Emitter::emit(const Access& access, Id result, Policy applied, Code& code) {
  code_ = &code;
  if (access.shape == Access::Shape::copy) return copy(access, applied);
  const Type type = describe(access.type);
  const bool vector = access.shape == Access::Shape::vector;
  const uint64_t natural = input_.layout(vector ? type.element : type.id).alignment;
  Place place = access.data ? place_of(access.destination, natural, CP_ACCESS_KIND_STORE, applied.store)
                            : place_of(access.source, natural, CP_ACCESS_KIND_LOAD, applied.load);
  if (vector) {
    const Id bytes = add(spv::OpIMul, integer_type(64), {widened(access.count), constant(64, type.size)});
    place = advanced(place, bytes, type.size);
  }
  const Id loaded = move(place, type, access.data);
  if (access.data) return;
  if (code.back().result != loaded) add(spv::OpCopyObject, type.id, {loaded});
  code.back().result = result;
}

}  // namespace cp::policy::spirv
