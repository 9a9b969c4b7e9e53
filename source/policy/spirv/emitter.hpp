// Rewrites accesses as the messages that Intel's GPUs have, each with its cache controls.
#pragma once

#include "policy/spirv/access.hpp"
#include "policy/spirv/controls.hpp"

namespace cp::policy::spirv {

class Emitter {
 public:
  using Code = std::vector<Instruction>;

  // `input` describes a copy of `output` as it was, so that `output` can grow.
  Emitter(const Index& input, Module& output, Mechanism mechanism)
      : input_(input), output_(output), mechanism_(mechanism) {}

  // Why the access cannot be rewritten; empty if it can.
  std::string obstacle(const Access& access) const;

  // Appends what takes the place of the access. `result` is the id of what it loads.
  void emit(const Access& access, Id result, Policy applied, Code& code);

 private:
  // Bytes of memory, and how they are reached. With no control they are accessed as usual.
  struct Place {
    Id bytes = 0;  // A pointer to 8-bit integers.
    uint32_t storage = 0;
    const Control* control = nullptr;
    uint64_t offset = 0;
    uint64_t alignment = 1;

    Place operator+(uint64_t more) const;
  };
  // What one message moves.
  struct Unit {
    std::string_view name;
    uint32_t bits;
    uint32_t count;
    uint64_t size() const { return bits / 8 * count; }
  };
  // A type of the input, or one made here.
  struct Type {
    Id id = 0;
    spv::Op op = spv::OpNop;
    uint64_t size = 0;  // With no padding at the end of a vector.
    Id element = 0;
    uint64_t count = 0;
  };

  static const Unit& unit_for(uint64_t size, uint64_t alignment);
  bool count_parts(Id type, int depth, uint64_t& parts) const;

  Id add(spv::Op op, Id type, const Words& operands);
  Id integer_type(uint32_t bits);
  Id vector_type(Id element, uint64_t count);
  Id type_of(const Unit& unit);
  Id pointer_type(uint32_t storage, Id type);
  Id constant(uint32_t bits, uint64_t value);
  Id widened(Id integer);
  Type describe(Id type) const;

  Place place_of(const Access::Side& side, uint64_t alignment, cp_access_kind_t kind,
                 cp_access_flags_t flags);
  Place advanced(const Place& place, Id bytes, uint64_t multiple);
  Id builtin(const std::string& name, Id result, const Words& parameters);

  // These store `value`, or load and return one if it is zero.
  Id move(const Place& place, const Type& type, Id value);
  Id move_parts(const Place& place, const Type& type, Id value);
  Id move_chunks(const Place& place, const Type& type, Id value);
  Id move_as(const Place& place, const Type& type, const Type& other, Id value);
  Id message(const Place& place, const Unit& unit, Id value);
  Id builtin_message(Id pointer, const Control& control, const Unit& unit, Id value);

  void copy(const Access& access, Policy applied);
  void copy_in_loop(Place to, Place from, Id bytes, const Unit& unit);

  const Index& input_;
  Module& output_;
  Mechanism mechanism_;
  Code* code_ = nullptr;
  std::unordered_map<Id, Type> made_;
  std::unordered_map<std::string, Id> builtins_;
};

}  // namespace cp::policy::spirv
