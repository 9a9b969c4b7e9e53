// libcp._native, as Python sees it. libcp/_native.pyi describes it.
#include <memory>

#include "launcher.hpp"
#include "pending.hpp"

namespace cp::python {
namespace {

[[noreturn]] void raise(PyObject* kind, const char* message) {
  PyErr_SetString(kind, message);
  throw Raised();
}

struct LauncherObject {
  PyObject base;
  Launcher* launcher;
};

Launcher*& launcher_of(PyObject* object) { return reinterpret_cast<LauncherObject*>(object)->launcher; }

PyObject* make_launcher(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  return for_python([&] {
    auto launcher = std::make_unique<Launcher>(arguments);
    Object object = Object::adopt(PyType_GenericAlloc(type, 0));
    launcher_of(object.get()) = launcher.release();
    return object;
  });
}

void destroy_launcher(PyObject* object) {
  auto* const type = reinterpret_cast<PyObject*>(Py_TYPE(object));
  delete launcher_of(object);
  PyObject_Free(object);
  Py_DECREF(type);
}

PyObject* launch(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  return for_python([&] {
    if (count != Launcher::launch_argument_count)
      raise(PyExc_TypeError, "launch has the wrong number of arguments");
    return Object::adopt(PyBool_FromLong(launcher_of(self)->launch(arguments)));
  });
}

PyObject* hold_after_queue(PyObject* /*module*/, PyObject* arguments) {
  return for_python([&] {
    PyObject *handle = nullptr, *used = nullptr;
    if (!PyArg_ParseTuple(arguments, "OO", &handle, &used)) throw Raised();
    const auto queue = static_cast<cp_queue_handle_t>(Object::share(handle).address());
    cp_event_handle_t event = nullptr;
    check([&] {
      const WithoutGil unlocked;
      return cpEnqueueRecordEvent(queue, 0, &event);
    }());
    hold(queue, event, {used});
    return Object::share(Py_None);
  });
}

PyObject* synchronize_all(PyObject* /*module*/, PyObject* /*none*/) {
  return for_python([] {
    synchronize();
    return Object::share(Py_None);
  });
}

// The capsule is not consumed, so it gives the memory back when it ends.
PyObject* describe_dlpack(PyObject* /*module*/, PyObject* capsule) {
  return for_python([&] {
    const dlpack::Tensor* tensor = nullptr;
    bool writable = true;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
      const auto* held = static_cast<dlpack::Versioned*>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
      if (held->major != dlpack::major_version) raise(PyExc_BufferError, "libcp reads only DLPack 1");
      if (held->flags & dlpack::Versioned::copied) raise(PyExc_BufferError, "its library made a copy");
      tensor = &held->tensor;
      writable = !(held->flags & dlpack::Versioned::read_only);
    } else if (PyCapsule_IsValid(capsule, "dltensor")) {
      tensor = static_cast<dlpack::Tensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
    } else {
      raise(PyExc_BufferError, "__dlpack__ returned no unused capsule");
    }
    const long long size = (tensor->count() * tensor->element_bits * tensor->element_lanes + 7) / 8;
    return Object::adopt(Py_BuildValue("NLiiiNN", PyLong_FromVoidPtr(tensor->address()), size,
                                       tensor->element_kind, tensor->element_bits, tensor->element_lanes,
                                       PyBool_FromLong(tensor->is_dense()), PyBool_FromLong(writable)));
  });
}

template <class Function>
void* untyped(Function* function) {
  return reinterpret_cast<void*>(function);
}

PyMethodDef launcher_methods[] = {{"launch", reinterpret_cast<PyCFunction>(untyped(launch)), METH_FASTCALL},
                                  {}};
PyType_Slot launcher_slots[] = {{Py_tp_new, untyped(make_launcher)},
                                {Py_tp_dealloc, untyped(destroy_launcher)},
                                {Py_tp_methods, launcher_methods},
                                {}};
PyType_Spec launcher_type{"libcp._native.Launcher", sizeof(LauncherObject), 0, Py_TPFLAGS_DEFAULT,
                          launcher_slots};

PyMethodDef functions[] = {{"hold", hold_after_queue, METH_VARARGS},
                           {"synchronize", synchronize_all, METH_NOARGS},
                           {"describe_dlpack", describe_dlpack, METH_O},
                           {}};
PyModuleDef definition{PyModuleDef_HEAD_INIT, "libcp._native", nullptr, -1, functions};

}  // namespace
}  // namespace cp::python

PyMODINIT_FUNC PyInit__native() {
  using cp::python::Object;
  return cp::python::for_python([] {
    Object module = Object::adopt(PyModule_Create(&cp::python::definition));
    const Object type = Object::adopt(PyType_FromSpec(&cp::python::launcher_type));
    if (PyModule_AddObjectRef(module.get(), "Launcher", type.get()) < 0) throw cp::python::Raised();
    return module;
  });
}
