// Reads a launch's arguments. libcp/_launcher.py says how the checks are shared with Python.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "dlpack.hpp"
#include "python.hpp"

namespace cp::python {

// What a launch must know about an argument that is an array with any elements.
struct Array {
  // Who decides the stream. `own` is libcp's queue, and `other` any library but PyTorch.
  enum class Owner { none, host, own, torch, other };

  Owner owner = Owner::none;  // `none` for any other argument.
  void* address = nullptr;
  void* stream = nullptr;
  int ordinal = -1;        // Of the GPU, where its library says so.
  bool capturing = false;  // Python has seen that a graph captures its stream.
  Object lease;            // DLPack's capsule, which must outlast the kernel.
};

// The libraries' current streams, each of which is asked for once in a launch.
struct CurrentStreams {
  Object cupy_object;  // Empty unless `cupy` has been asked for.
  void* cupy = nullptr;
  int torch_ordinal = -1;  // The device for which `torch` has been asked for.
  void* torch = nullptr;
};

// The functions in a type's __dlpack_c_exchange_api__. Null unless it has those that libcp calls.
const dlpack::Exchange* exchange_in(PyObject* capsule);

class Parameter {
 public:
  // `number_kind` is NumPy's letter for what a Python number becomes.
  Parameter(Py_ssize_t index, size_t size, bool written, char number_kind)
      : index_(index), size_(size), written_(written), number_kind_(number_kind) {}

  size_t size() const { return size_; }

  // Writes the size() bytes that the kernel is given. Python's `admit` checks what this cannot, and raises.
  Array read(PyObject* value, std::byte* bytes, CurrentStreams& current, const Object& admit);

 private:
  enum class Reader { null, bytes, numpy, buffer, torch, cupy };

  // A kind of value that has passed Python's checks.
  struct Admitted {
    Object type;
    Object dtype;  // Only of an array.
    Reader reader{};
    Object helper;  // PyTorch's table of DLPack functions, or CuPy's get_current_stream.
    const dlpack::Exchange* exchange = nullptr;
  };

  // These return false for a value that Python must look at.
  bool read_number(PyObject* value, std::byte* bytes) const;
  bool read_admitted(const Admitted& kind, const Object& value, std::byte* bytes, CurrentStreams& current,
                     Array& array) const;

  const Admitted* find(const Object& value) const;
  Array ask_python(const Object& value, std::byte* bytes, const Object& admit);
  void remember(const Object& value, std::string_view reader, PyObject* helper);

  Py_ssize_t index_;
  size_t size_;
  bool written_;
  char number_kind_;
  std::array<Admitted, 8> admitted_;  // Not a vector: another thread may add one while one is in use.
  size_t admitted_count_ = 0;
};

}  // namespace cp::python
