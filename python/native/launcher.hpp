// The usual launch: all arrays are on one device and in one stream, which no graph captures.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "arguments.hpp"
#include "pending.hpp"

namespace cp::python {

class Launcher {
 public:
  // Both take the arguments that libcp/_native.pyi lists.
  explicit Launcher(PyObject* arguments);
  // Returns false, with nothing enqueued, for any other launch. Python then does it, or says what is wrong.
  bool launch(PyObject* const* arguments);
  static constexpr Py_ssize_t launch_argument_count = 7;

 private:
  // Where a launch's arrays want it to run.
  struct Place {
    std::optional<void*> stream;  // None for libcp's own queue.
    bool chosen = false;          // An array on the device has decided the stream.
    bool in_torch = false;        // It is PyTorch's current one.
    bool has_foreign = false;     // An array is of a type that only Python reads.
    bool waits = false;
    std::vector<Object> leases;
    CurrentStreams current;
  };

  bool add(Array array, Place& place);
  bool is_reachable(const Array& array);
  bool may_be_captured(void* stream) const;
  bool cupy_is_capturing(const CurrentStreams& current) const;
  bool torch_is_capturing(const CurrentStreams& current);
  std::shared_ptr<Lane> lasting_lane(const Place& place);
  std::shared_ptr<Lane> cupy_lane(const CurrentStreams& current) const;
  void enqueue(const Place& place, const cp_launch_desc_t& desc, PyObject* owner, PyObject* values);

  cp_context_handle_t context_{};
  cp_device_handle_t device_{};
  int ordinal_ = -1;
  cp_kernel_handle_t kernel_{};
  std::vector<Parameter> parameters_;
  size_t slots_ = 0;  // Of std::max_align_t, which all the arguments take.
  int always_waits_ = 0;
  int reaches_host_ = 0;
  // Whether PyTorch, and CuPy, have been seen to mean this device by its ordinal, and not another vendor's.
  std::array<bool, 2> ordinal_confirmed_{};
  int (*capture_status_)(void* stream, int* status) = nullptr;  // cuStreamIsCapturing, on NVIDIA.
  Object admit_, find_lasting_queue_, owns_stream_, find_torch_;
  Object torch_is_capturing_;  // These two are set once PyTorch uses a GPU.
  const dlpack::Exchange* torch_exchange_ = nullptr;
  std::map<std::optional<void*>, std::shared_ptr<Lane>> lasting_lanes_;
};

}  // namespace cp::python
