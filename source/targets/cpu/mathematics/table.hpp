// libcp's own forms of the C library's most used mathematical functions, for scalars and for vectors.
#pragma once

#include <array>

namespace cp::cpu::mathematics {

struct Function {
  const char* name;  // The C library's.
  void* scalar;
  void* vector;  // It takes and returns whole registers. Each lane gets the very bits that `scalar` gives.
};

using Table = std::array<Function, 18>;

// By the bytes of a vector. The last two are only on x86-64: for -v3 and for -v4, with fused multiply-adds.
extern const Table table_16;
extern const Table table_32;
extern const Table table_64;

}  // namespace cp::cpu::mathematics
