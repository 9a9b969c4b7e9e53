#include "arguments.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace cp::python {
namespace {

static_assert(std::endian::native == std::endian::little, "a narrow integer is the start of a wide one");

using Owner = Array::Owner;

// The attributes that are read. They are never released.
struct Names {
  static PyObject* of(const char* text) { return Object::adopt(PyUnicode_InternFromString(text)).release(); }

  PyObject* address = of("address");
  PyObject* c_contiguous = of("_c_contiguous");  // CuPy makes a new object for `flags`.
  PyObject* capturing = of("capturing");
  PyObject* data = of("data");
  PyObject* device_id = of("device_id");
  PyObject* dtype = of("dtype");
  PyObject* is_conj = of("is_conj");
  PyObject* is_neg = of("is_neg");
  PyObject* lease = of("lease");
  PyObject* on_host = of("on_host");
  PyObject* ptr = of("ptr");
  PyObject* size = of("size");
  PyObject* stream = of("stream");
};

const Names& names() {
  static const Names all;
  return all;
}

// A value's memory, through the buffer protocol.
class Memory {
 public:
  Memory(PyObject* value, int demands) : found(PyObject_GetBuffer(value, &view, demands) == 0) {
    if (!found) PyErr_Clear();
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() {
    if (found) PyBuffer_Release(&view);
  }

  Py_buffer view{};
  const bool found;
};

template <class Number>
bool put(std::byte* bytes, Number number) {
  std::memcpy(bytes, &number, sizeof number);
  return true;
}

bool read_numpy(PyObject* value, bool written, Array& array) {
  const Memory memory(value, PyBUF_C_CONTIGUOUS);
  const Py_buffer& view = memory.view;
  if (!memory.found || view.len == 0 || (written && view.readonly)) return false;
  array = {Owner::host, view.buf};
  return reinterpret_cast<uintptr_t>(view.buf) % view.itemsize == 0;
}

bool read_torch(const dlpack::Exchange& exchange, const Object& value, CurrentStreams& current,
                Array& array) {
  dlpack::Tensor tensor{};
  if (exchange.describe(value.get(), &tensor) != 0) {
    PyErr_Clear();
    return false;
  }
  if (!tensor.data || tensor.count() == 0 || !tensor.is_dense() || value.call(names().is_neg).is_true())
    return false;
  if (tensor.element_kind == dlpack::complex && value.call(names().is_conj).is_true()) return false;
  array = {Owner::host, tensor.address()};
  if (tensor.device_kind != dlpack::cuda && tensor.device_kind != dlpack::rocm)
    return tensor.device_kind == dlpack::cpu;
  array.owner = Owner::torch;
  array.ordinal = tensor.ordinal;
  if (std::exchange(current.torch_ordinal, tensor.ordinal) != tensor.ordinal &&
      exchange.current_stream(tensor.device_kind, tensor.ordinal, &current.torch) != 0)
    throw Raised();
  array.stream = current.torch;
  return true;
}

bool read_cupy(const Object& current_stream, const Object& value, CurrentStreams& current, Array& array) {
  const Names& name = names();
  if (!value[name.c_contiguous].is_true() || !value[name.size].is_true()) return false;
  if (!current.cupy_object.get()) {
    current.cupy_object = current_stream();
    current.cupy = current.cupy_object[name.ptr].address();
  }
  const Object memory = value[name.data];
  const auto ordinal = static_cast<int>(reinterpret_cast<intptr_t>(memory[name.device_id].address()));
  array = {Owner::other, memory[name.ptr].address(), current.cupy, ordinal};
  return true;
}

// From a libcp.arrays.View.
Array array_of(const Object& view) {
  const Names& name = names();
  if (view.get() == Py_None || !view[name.size].is_true()) return {};
  const Object stream = view[name.stream];
  const bool has_stream = stream.get() != Py_None;
  return {.owner = view[name.on_host].is_true() ? Owner::host
                   : has_stream                 ? Owner::other
                                                : Owner::own,
          .address = view[name.address].address(),
          .stream = has_stream ? stream.address() : nullptr,
          .capturing = view[name.capturing].is_true(),
          .lease = view[name.lease].get() == Py_None ? Object() : view[name.lease]};
}

}  // namespace

const dlpack::Exchange* exchange_in(PyObject* capsule) {
  constexpr const char* name = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(capsule, name)) return nullptr;
  const auto* exchange = static_cast<const dlpack::Exchange*>(PyCapsule_GetPointer(capsule, name));
  return exchange->major == dlpack::major_version && exchange->describe ? exchange : nullptr;
}

Array Parameter::read(PyObject* value, std::byte* bytes, CurrentStreams& current, const Object& admit) {
  if (read_number(value, bytes)) return {};
  const Object object = Object::share(value);
  Array array;
  if (const Admitted* kind = find(object); kind && read_admitted(*kind, object, bytes, current, array))
    return array;
  return ask_python(object, bytes, admit);
}

bool Parameter::read_number(PyObject* value, std::byte* bytes) const {
  const bool whole = PyLong_CheckExact(value) || PyBool_Check(value);
  if (!whole && !PyFloat_CheckExact(value)) return false;
  int overflow = 0;
  const long long integer = whole ? PyLong_AsLongLongAndOverflow(value, &overflow) : 0;
  if (overflow) return false;
  if (number_kind_ == 'f') {
    const double real = whole ? static_cast<double>(integer) : PyFloat_AsDouble(value);
    if (size_ == sizeof(double)) return put(bytes, real);
    return size_ == sizeof(float) && std::abs(real) <= FLT_MAX && put(bytes, static_cast<float>(real));
  }
  if (!whole || (number_kind_ != 'i' && number_kind_ != 'u' && number_kind_ != 'b')) return false;
  const bool is_signed = number_kind_ == 'i';
  const size_t bits = number_kind_ == 'b' ? 1 : std::min<size_t>(8 * size_ - is_signed, 63);
  const long long beyond = integer >> bits;  // All zeros if it fits, or all ones if it is negative too.
  if (beyond != 0 && !(is_signed && beyond == -1)) return false;
  std::memcpy(bytes, &integer, size_);
  return true;
}

const Parameter::Admitted* Parameter::find(const Object& value) const {
  for (size_t i = 0; i < admitted_count_; ++i) {
    const Admitted& kind = admitted_[i];
    if (kind.type.get() != reinterpret_cast<PyObject*>(Py_TYPE(value.get()))) continue;
    if (!kind.dtype.get() || kind.dtype.get() == value[names().dtype].get()) return &kind;
  }
  return nullptr;
}

bool Parameter::read_admitted(const Admitted& kind, const Object& value, std::byte* bytes,
                              CurrentStreams& current, Array& array) const {
  bool usual = true;
  switch (kind.reader) {
    case Reader::bytes: {
      const Memory memory(value.get(), PyBUF_SIMPLE);
      if (!memory.found || static_cast<size_t>(memory.view.len) != size_) return false;
      std::memcpy(bytes, memory.view.buf, size_);
      return true;
    }
    case Reader::null:
      break;
    case Reader::numpy:
      usual = read_numpy(value.get(), written_, array);
      break;
    case Reader::torch:
      usual = read_torch(*kind.exchange, value, current, array);
      break;
    case Reader::cupy:
      usual = read_cupy(kind.helper, value, current, array);
      break;
    case Reader::buffer:
      array = {Owner::own, value[names().address].address()};
      usual = array.address != nullptr;
  }
  return usual && put(bytes, array.address);
}

Array Parameter::ask_python(const Object& value, std::byte* bytes, const Object& admit) {
  const Object answer = Object::adopt(PyObject_CallFunction(admit.get(), "nO", index_, value.get()));
  PyObject *view = nullptr, *data = nullptr, *helper = nullptr;
  const char* reader = "";
  if (!PyArg_ParseTuple(answer.get(), "OSsO", &view, &data, &reader, &helper)) throw Raised();
  std::memcpy(bytes, PyBytes_AsString(data), size_);
  if (!find(value)) remember(value, reader, helper);
  return array_of(Object::share(view));
}

void Parameter::remember(const Object& value, std::string_view reader, PyObject* helper) {
  constexpr std::array<std::string_view, 6> readers{"null", "bytes", "numpy", "buffer", "torch", "cupy"};
  const auto* const named = std::ranges::find(readers, reader);
  if (named == readers.end()) return;
  Admitted kind{Object::adopt(PyObject_Type(value.get())),
                {},
                static_cast<Reader>(named - readers.begin()),
                Object::share(helper)};
  if (kind.reader != Reader::null && kind.reader != Reader::bytes) kind.dtype = value[names().dtype];
  if (kind.reader == Reader::torch) {
    kind.exchange = exchange_in(helper);
    if (!kind.exchange) return;
  }
  if (admitted_count_ < admitted_.size()) admitted_[admitted_count_++] = std::move(kind);
}

}  // namespace cp::python
