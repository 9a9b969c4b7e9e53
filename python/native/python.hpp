// Python's objects and errors in C++. Everything in this folder runs with the GIL held, unless it says not.
#pragma once

#include <Python.h>
#include <cp/cp.h>

#include <new>
#include <string>
#include <utility>

namespace cp::python {

// Thrown when Python's error is set.
struct Raised {};

// One reference to an object, or none.
class Object {
 public:
  Object() = default;
  Object(Object&& other) noexcept : object_(other.release()) {}
  Object& operator=(Object&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() { Py_XDECREF(object_); }

  // Takes over what a function of Python's returned, and throws if that failed.
  static Object adopt(PyObject* result) {
    if (!result) throw Raised();
    return Object(result);
  }
  static Object share(PyObject* object) { return Object(Py_NewRef(object)); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

  bool is_true() const {
    const int truth = PyObject_IsTrue(object_);
    if (truth < 0) throw Raised();
    return truth;
  }
  // An int, as the address or handle that it stands for.
  void* address() const {
    void* const value = PyLong_AsVoidPtr(object_);
    if (!value && PyErr_Occurred()) throw Raised();
    return value;
  }
  Object operator[](PyObject* name) const { return adopt(PyObject_GetAttr(object_, name)); }
  Object call(PyObject* method) const { return adopt(PyObject_CallMethodObjArgs(object_, method, nullptr)); }
  Object operator()() const { return adopt(PyObject_CallNoArgs(object_)); }

 private:
  explicit Object(PyObject* object) : object_(object) {}

  PyObject* object_ = nullptr;
};

// A failure of the C API, with its message, which the thread's next failure would replace.
class Outcome {
 public:
  // Keeps the first failure. It needs no GIL.
  bool note(cp_result_t result) {
    if (result != CP_RESULT_SUCCESS && result_ == CP_RESULT_SUCCESS) {
      const char* message = "";
      cpGetLastError(&message);
      result_ = result;
      message_ = message;
    }
    return result == CP_RESULT_SUCCESS;
  }

  // Raises the failure, if any, as a libcp.Error.
  void check() const {
    if (result_ == CP_RESULT_SUCCESS) return;
    const char* name = "";
    cpGetEnumName("cp_result_t", result_, &name);
    const Object errors = Object::adopt(PyImport_ImportModule("libcp.errors"));
    const Object text = Object::adopt(PyUnicode_DecodeUTF8(message_.data(), message_.size(), "replace"));
    const Object error =
        Object::adopt(PyObject_CallMethod(errors.get(), "from_result", "sO", name, text.get()));
    PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
    throw Raised();
  }

 private:
  cp_result_t result_ = CP_RESULT_SUCCESS;
  std::string message_;
};

inline void check(cp_result_t result) {
  Outcome outcome;
  if (!outcome.note(result)) outcome.check();
}

// For calls that may block. The queue that they wait for may be running a host function written in Python.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { PyEval_RestoreThread(state_); }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// Runs the body of a function that Python calls.
template <class Body>
PyObject* for_python(Body body) noexcept {
  try {
    return body().release();
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

}  // namespace cp::python
