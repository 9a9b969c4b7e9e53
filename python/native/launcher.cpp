#include "launcher.hpp"

#include <memory_resource>

namespace cp::python {
namespace {

using Owner = Array::Owner;

// The driver's default streams have the numbers up to this one, which is another stream on each thread.
constexpr uintptr_t per_thread_stream = 2;

bool is_default(void* stream) { return reinterpret_cast<uintptr_t>(stream) <= per_thread_stream; }

size_t slots_for(const Parameter& parameter) { return parameter.size() / sizeof(std::max_align_t) + 1; }

bool read_count(PyObject* value, uint32_t& count) {
  int overflow = 0;
  const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (number == -1) PyErr_Clear();
  count = static_cast<uint32_t>(number);
  return count == number;
}

bool read_extent(PyObject* shape, cp_dim3_t& extent) {
  extent = {1, 1, 1};
  const bool tuple = PyTuple_CheckExact(shape);
  if (!tuple && !PyList_CheckExact(shape)) return read_count(shape, extent.x);
  const Object sizes = tuple ? Object::share(shape) : Object::adopt(PyList_AsTuple(shape));
  const Py_ssize_t rank = PyTuple_Size(sizes.get());
  const auto read = [&](Py_ssize_t axis, uint32_t& size) {
    return axis >= rank || read_count(PyTuple_GetItem(sizes.get(), axis), size);
  };
  return rank >= 1 && rank <= 3 && read(0, extent.x) && read(1, extent.y) && read(2, extent.z);
}

// For PyArg_ParseTuple's "O&".
template <class Handle>
int to_handle(PyObject* number, void* handle) {
  *static_cast<Handle*>(handle) = reinterpret_cast<Handle>(PyLong_AsVoidPtr(number));
  return !PyErr_Occurred();
}

}  // namespace

Launcher::Launcher(PyObject* arguments) {
  PyObject *parameters = nullptr, *admit = nullptr, *lasting_queue = nullptr, *owns_stream = nullptr,
           *find_torch = nullptr;
  if (!PyArg_ParseTuple(arguments, "O&O&iO&O!ppO&OOOO", to_handle<cp_context_handle_t>, &context_,
                        to_handle<cp_device_handle_t>, &device_, &ordinal_, to_handle<cp_kernel_handle_t>,
                        &kernel_, &PyList_Type, &parameters, &always_waits_, &reaches_host_,
                        to_handle<decltype(capture_status_)>, &capture_status_, &admit, &lasting_queue,
                        &owns_stream, &find_torch))
    throw Raised();
  admit_ = Object::share(admit);
  find_lasting_queue_ = Object::share(lasting_queue);
  owns_stream_ = Object::share(owns_stream);
  find_torch_ = Object::share(find_torch);
  for (Py_ssize_t index = 0; index < PyList_Size(parameters); ++index) {
    Py_ssize_t size = 0;
    int written = 0, number_kind = 0;
    if (!PyArg_ParseTuple(PyList_GetItem(parameters, index), "npC", &size, &written, &number_kind))
      throw Raised();
    slots_ += slots_for(parameters_.emplace_back(index, size, written, static_cast<char>(number_kind)));
  }
}

bool Launcher::launch(PyObject* const* arguments) {
  PyObject *const owner = arguments[0], *const values = arguments[3], *const cluster_size = arguments[5];
  cp_launch_desc_t desc{.argument_count = static_cast<uint32_t>(parameters_.size())};
  if (Object::share(arguments[6]).is_true()) desc.flags = CP_LAUNCH_COOPERATIVE;
  cp_launch_cluster_t cluster{.type = CP_EXTENSION_LAUNCH_CLUSTER};
  if (cluster_size != Py_None) desc.next = &cluster;
  if (!PyTuple_CheckExact(values) || PyTuple_Size(values) != desc.argument_count ||
      !read_extent(arguments[1], desc.grid) || !read_extent(arguments[2], desc.block) ||
      !read_count(arguments[4], desc.shared_bytes) || (desc.next && !read_extent(cluster_size, cluster.size)))
    return false;

  std::array<std::max_align_t, 32> room;  // The usual launch needs nothing from the heap.
  std::pmr::monotonic_buffer_resource memory(room.data(), sizeof room);
  std::pmr::vector<std::max_align_t> storage(slots_, &memory);
  std::pmr::vector<const void*> pointers(parameters_.size(), &memory);
  Place place{.waits = always_waits_ != 0};
  for (size_t index = 0, slot = 0; index < parameters_.size(); slot += slots_for(parameters_[index++])) {
    auto* const bytes = reinterpret_cast<std::byte*>(&storage[slot]);
    pointers[index] = bytes;
    if (!add(parameters_[index].read(PyTuple_GetItem(values, index), bytes, place.current, admit_), place))
      return false;
  }
  desc.arguments = pointers.data();

  if (cupy_is_capturing(place.current) || torch_is_capturing(place.current)) return false;
  enqueue(place, desc, owner, values);
  return true;
}

// Much quicker than asking a library, which is left to decide in any doubt. Stream 0 cannot be captured.
bool Launcher::may_be_captured(void* stream) const {
  int status = 0;
  return stream && (!capture_status_ || capture_status_(stream, &status) != 0 || status != 0);
}

bool Launcher::cupy_is_capturing(const CurrentStreams& current) const {
  return may_be_captured(current.cupy) &&
         Object::adopt(PyObject_CallMethod(current.cupy_object.get(), "is_capturing", nullptr)).is_true();
}

bool Launcher::torch_is_capturing(const CurrentStreams& current) {
  if (!torch_is_capturing_.get()) {
    static PyObject* const torch = Object::adopt(PyUnicode_InternFromString("torch")).release();
    if (!PyDict_GetItem(PyImport_GetModuleDict(), torch)) return false;
    const Object found = find_torch_();
    if (found.get() == Py_None) return false;
    PyObject *is_capturing = nullptr, *exchange = nullptr;
    if (!PyArg_ParseTuple(found.get(), "OO", &is_capturing, &exchange)) throw Raised();
    torch_is_capturing_ = Object::share(is_capturing);
    if (ordinal_ >= 0) torch_exchange_ = exchange_in(exchange);
  }
  if (torch_exchange_) {
    void* stream = current.torch;
    if (current.torch_ordinal != ordinal_ &&
        torch_exchange_->current_stream(dlpack::cuda, ordinal_, &stream) != 0)
      PyErr_Clear();
    else if (!may_be_captured(stream))
      return false;
  }
  return torch_is_capturing_().is_true();
}

bool Launcher::is_reachable(const Array& array) {
  const bool same_ordinal = array.ordinal >= 0 && array.ordinal == ordinal_;
  bool& confirmed = ordinal_confirmed_[array.owner == Owner::torch];
  if (same_ordinal && confirmed) return true;
  cp_memory_info_t info{};
  check(cpMemGetInfo(context_, array.address, &info));
  if (info.kind != CP_MEMORY_KIND_DEVICE && info.kind != CP_MEMORY_KIND_PAGEABLE) return true;
  confirmed |= same_ordinal && info.device == device_;
  return info.device == device_;
}

bool Launcher::add(Array array, Place& place) {
  if (array.capturing) return false;
  if (array.owner == Owner::none) return true;
  place.waits |= array.owner == Owner::host || array.lease.get();
  if (array.lease.get()) place.leases.push_back(std::move(array.lease));
  if (array.owner == Owner::host) return reaches_host_;  // If not, Python registers it for the launch.
  if (!is_reachable(array)) return false;
  const auto stream = array.owner == Owner::own ? std::nullopt : std::optional(array.stream);
  if (place.chosen && place.stream != stream) return false;
  place.stream = stream;
  place.chosen = true;
  place.in_torch |= array.owner == Owner::torch;
  place.has_foreign |= array.owner == Owner::other && array.ordinal < 0;
  return true;
}

// Null for a stream that its library may destroy.
std::shared_ptr<Lane> Launcher::lasting_lane(const Place& place) {
  if (const auto found = lasting_lanes_.find(place.stream); found != lasting_lanes_.end())
    return found->second;
  if (place.stream && !is_default(*place.stream) && !place.in_torch) return nullptr;
  const Object stream =
      place.stream ? Object::adopt(PyLong_FromVoidPtr(*place.stream)) : Object::share(Py_None);
  const auto queue = static_cast<cp_queue_handle_t>(
      Object::adopt(PyObject_CallFunctionObjArgs(find_lasting_queue_.get(), stream.get(), nullptr))
          .address());
  return queue ? lasting_lanes_[place.stream] = lane_of(queue) : nullptr;
}

// Null unless the launch is in CuPy's current stream, and that lives as long as its object.
std::shared_ptr<Lane> Launcher::cupy_lane(const CurrentStreams& current) const {
  PyObject* const stream = current.cupy_object.get();
  if (!stream) return nullptr;
  if (auto lane = find_lane(stream, context_, device_)) return lane;
  if (!Object::adopt(PyObject_CallFunctionObjArgs(owns_stream_.get(), stream, nullptr)).is_true())
    return nullptr;
  return make_lane(stream, current.cupy, context_, device_);
}

void Launcher::enqueue(const Place& place, const cp_launch_desc_t& desc, PyObject* owner, PyObject* values) {
  std::shared_ptr<Lane> lane = lasting_lane(place);
  // A foreign array may hold the stream's object. A lane that held both would never see the stream dropped.
  if (!lane && !place.has_foreign) lane = cupy_lane(place.current);
  const bool lasting = lane != nullptr;
  cp_queue_handle_t queue = lasting ? lane->queue : nullptr;
  const bool lazily = lasting && !place.waits &&
                      reinterpret_cast<uintptr_t>(place.stream.value_or(nullptr)) != per_thread_stream;
  bool launched = false;
  cp_event_handle_t event = nullptr;
  Outcome outcome;
  {
    const WithoutGil unlocked;
    if (lasting || outcome.note(cpQueueImportNative(context_, device_, *place.stream, &queue))) {
      const cp_result_t result = cpEnqueueLaunch(queue, kernel_, &desc);
      launched = outcome.note(result);
      const bool held =
          launched && (lazily || (!place.waits && outcome.note(cpEnqueueRecordEvent(queue, 0, &event))));
      // Any failure but a refusal may leave the kernel in the queue, with nothing to hold its arrays.
      const bool refused = result == CP_RESULT_ERROR_INVALID_ARGUMENT ||
                           result == CP_RESULT_ERROR_INVALID_LAUNCH || result == CP_RESULT_ERROR_UNSUPPORTED;
      if (!held && !refused) outcome.note(cpQueueWait(queue));
      if (!lasting) outcome.note(cpQueueRelease(queue));
    }
  }
  if (event) hold(queue, event, {owner, values});
  if (launched && lazily) hold_lazily(*lane, {owner, values});
  outcome.check();
}

}  // namespace cp::python
