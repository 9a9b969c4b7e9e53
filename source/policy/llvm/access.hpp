// The instructions that read or write memory, in one form.
#pragma once

#include <cp/cp.h>

#include <optional>

#include "ir/llvm/ir.hpp"

namespace cp::policy::llvm {

using namespace cp::llvm;

struct Access {
  enum class Shape {
    plain,      // A load or store of any type.
    masked,     // Some lanes of a vector.
    scattered,  // A gather or scatter: the address is a vector.
    copy,       // memcpy
    move,       // memmove
    fill,       // memset
    buffer,     // An AMD intrinsic whose last argument is its cache bits. The address may be a descriptor.
    atomic,     // A read and a write of `destination`.
  };
  const Instruction* instruction = nullptr;
  Shape shape = Shape::plain;
  std::optional<Value> source;       // The address that it reads.
  std::optional<Value> destination;  // The address that it writes.
  Value data;                        // What it loads or stores; a fill's byte.
  Value mask;
  Value size;            // In bytes, of a copy, move or fill.
  bool ordered = false;  // Atomic or volatile.
  // If it is a marker: a call that stands for a plain access with these flags.
  cp_access_flags_t requested = 0;
};

std::optional<Access> access_of(const Instruction& instruction);

// The load or store that a marker stands for. Any other instruction is returned as it is.
Instruction without_marker(const Instruction& instruction);

}  // namespace cp::policy::llvm
