// The instructions that read or write memory, in one form.
#pragma once

#include <cp/cp.h>

#include "ir/spirv/module.hpp"

namespace cp::policy::spirv {

using namespace cp::spirv;

struct Access {
  enum class Shape {
    plain,   // OpLoad or OpStore.
    vector,  // vloadn or vstoren: `count` is the index of a vector that is aligned like its elements.
    copy,    // `count` is the number of bytes; with none it copies one `type`.
    atomic,
    fixed,  // A built-in function, which has no form that takes cache controls.
  };
  struct Side {
    Id pointer = 0;          // Zero if it has no such side.
    uint32_t alignment = 0;  // Zero if the instruction gives none.
  };
  Shape shape = Shape::plain;
  Side source;
  Side destination;
  Id type = 0;  // Of what it loads or stores.
  Id data = 0;  // What it stores.
  Id count = 0;
  bool ordered = false;  // Atomic, volatile, or with cache controls of its own that give coherence.
  // If it is a marker: a call that stands for a plain access with these flags.
  cp_access_flags_t requested = 0;
};

inline constexpr std::string_view builtin_prefix = "__builtin_IB_lsc_";

// The function of that name and type. If `input` has none, its declaration is appended to `output`'s
// functions.
Id import_function(const Index& input, Module& output, const std::string& name, Id result,
                   const Words& parameters);

std::optional<Access> access_of(const Index& index, const Instruction& instruction);

bool is_pointer(const Index& index, Id value);
spv::StorageClass storage_of(const Index& index, Id pointer);

// A letter for each operand, as in Grammar::operands. Fails with UNSUPPORTED for an unknown opcode.
std::string operand_kinds(const Index& index, const Instruction& instruction);
Words ids_of(const Index& index, const Instruction& instruction);

// "vloadn" for an instruction of OpenCL.std, and otherwise nothing.
std::string_view opencl_name(const Index& index, const Instruction& instruction);

// Much as spirv-dis prints it.
std::string to_string(const Index& index, const Instruction& instruction);

}  // namespace cp::policy::spirv
