// The layouts of DLPack 1, as far as libcp reads them.
#pragma once

#include <cstdint>

namespace cp::python::dlpack {

constexpr uint32_t major_version = 1;
constexpr int32_t cpu = 1, cuda = 2, rocm = 10;  // Kinds of device.
constexpr uint8_t complex = 5;                   // A kind of element.

struct Tensor {
  char* data;
  int32_t device_kind;
  int32_t ordinal;
  int32_t rank;
  uint8_t element_kind;
  uint8_t element_bits;
  uint16_t element_lanes;
  const int64_t* shape;
  const int64_t* strides;  // In elements. Null if the tensor is dense.
  uint64_t offset;

  char* address() const { return data + offset; }

  int64_t count() const {
    int64_t product = 1;
    for (int32_t axis = 0; axis < rank; ++axis) product *= shape[axis];
    return product;
  }

  // Whether it is C-contiguous.
  bool is_dense() const {
    int64_t step = 1;
    for (int32_t axis = strides ? rank : 0; axis-- > 0; step *= shape[axis]) {
      if (shape[axis] != 1 && strides[axis] != step) return count() == 0;
    }
    return true;
  }
};

// What a capsule named "dltensor_versioned" holds. One named "dltensor" begins with a Tensor.
struct Versioned {
  static constexpr uint64_t read_only = 1, copied = 2;

  uint32_t major, minor;
  void* owner;
  void* deleter;
  uint64_t flags;
  Tensor tensor;
};

// What an array type's __dlpack_c_exchange_api__ holds. Its functions return 0, or set Python's error.
struct Exchange {
  uint32_t major, minor;
  void* not_used[4];
  int (*describe)(void* object, Tensor* tensor);  // May be null.
  int (*current_stream)(int32_t device_kind, int32_t ordinal, void** stream);
};

}  // namespace cp::python::dlpack
