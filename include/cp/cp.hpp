// libcp for C++17 and later: handles that release themselves, and exceptions in place of result codes.
// get() gives the C handle, for the calls that have no wrapper; pass their result to cp::check.
#ifndef CP_CP_HPP
#define CP_CP_HPP

#include <cp/cp.h>
#include <cp/tune.h>

#include <array>
#include <deque>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace cp {
inline namespace v1 {

// A failed call. what() is the C API's message.
class Exception : public std::runtime_error {
 public:
  Exception(cp_result_t result, const std::string& message) : std::runtime_error(message), result_(result) {}
  cp_result_t result() const noexcept { return result_; }

 private:
  cp_result_t result_;
};

inline void check(cp_result_t result) {
  if (result == CP_RESULT_SUCCESS) return;
  const char* message = "";
  cpGetLastError(&message);
  throw Exception(result, message);
}

namespace detail {

// Calls a function whose last parameter receives a `Value`.
template <class Value, class Function, class... Arguments>
Value fetch(Function function, Arguments... arguments) {
  Value value{};
  check(function(arguments..., &value));
  return value;
}

// Calls a function whose last two parameters receive a count and an array.
template <class Item, class Function, class... Arguments>
std::vector<Item> fetch_list(Function function, Arguments... arguments) {
  uint32_t count = 0;
  const Item* items = nullptr;
  check(function(arguments..., &count, &items));
  return {items, items + count};
}

template <class Wrapper>
auto handles(const std::vector<Wrapper>& wrappers) {
  std::vector<decltype(wrappers[0].get())> result;
  result.reserve(wrappers.size());
  for (const Wrapper& wrapper : wrappers) result.push_back(wrapper.get());
  return result;
}

// One reference to a handle. A copy is another.
template <class Handle, cp_result_t (*Retain)(Handle), cp_result_t (*Release)(Handle)>
class Counted {
 public:
  Counted() = default;
  // Takes over the caller's reference.
  explicit Counted(Handle handle) noexcept : handle_(handle) {}
  Counted(const Counted& other) : handle_(other.handle_) {
    if (handle_) check(Retain(handle_));
  }
  Counted(Counted&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Counted& operator=(Counted other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Counted() {
    if (handle_) Release(handle_);
  }

  Handle get() const noexcept { return handle_; }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

 private:
  Handle handle_ = nullptr;
};

}  // namespace detail

class Device {
 public:
  Device(cp_device_handle_t handle = nullptr) noexcept : handle_(handle) {}

  // The devices that CP_ADAPTER selects, the best first.
  static std::vector<Device> all() {
    const auto list = detail::fetch_list<cp_device_handle_t>(cpListDevices);
    return {list.begin(), list.end()};
  }
  static Device best() { return all().front(); }
  static Device offline(const std::string& target) {
    return detail::fetch<cp_device_handle_t>(cpGetOfflineDevice, target.c_str());
  }

  cp_device_handle_t get() const noexcept { return handle_; }
  uint64_t property(cp_device_property_t which) const {
    return detail::fetch<uint64_t>(cpDeviceGetProperty, handle_, which);
  }
  const char* text(cp_device_string_t which) const {
    return detail::fetch<const char*>(cpDeviceGetString, handle_, which);
  }
  const char* name() const { return text(CP_DEVICE_STRING_NAME); }
  const char* adapter() const { return text(CP_DEVICE_STRING_ADAPTER); }
  const char* target() const { return text(CP_DEVICE_STRING_TARGET); }
  bool has(cp_feature_t feature) const { return detail::fetch<bool>(cpDeviceHasFeature, handle_, feature); }

 private:
  cp_device_handle_t handle_;
};

class Context : public detail::Counted<cp_context_handle_t, cpContextRetain, cpContextRelease> {
 public:
  using Counted::Counted;
  explicit Context(Device device) : Context(std::vector<Device>{device}) {}
  explicit Context(const std::vector<Device>& devices)
      : Counted(detail::fetch<cp_context_handle_t>(cpContextCreate, static_cast<uint32_t>(devices.size()),
                                                   detail::handles(devices).data())) {}
};

// Uninitialised memory. It may end while work still uses it: the memory serves nothing else until all that
// was enqueued by then, on any queue of the context, has ended.
template <class Element>
class Buffer {
 public:
  Buffer(const Context& context, size_t count, const cp_memory_desc_t& desc = {})
      : data_(nullptr, Free{context}), size_(count) {
    if (count > SIZE_MAX / sizeof(Element))
      throw Exception(CP_RESULT_ERROR_OUT_OF_MEMORY, "a buffer's size in bytes overflows");
    data_.reset(static_cast<Element*>(detail::fetch<void*>(cpMemAlloc, context.get(), bytes(), &desc)));
  }

  Element* data() const noexcept { return data_.get(); }
  size_t size() const noexcept { return size_; }
  size_t bytes() const noexcept { return size_ * sizeof(Element); }

 private:
  struct Free {
    Context context;
    void operator()(Element* pointer) const noexcept { cpMemFree(context.get(), pointer); }
  };
  std::unique_ptr<Element, Free> data_;
  size_t size_;
};

class Image : public detail::Counted<cp_image_handle_t, cpImageRetain, cpImageRelease> {
 public:
  using Counted::Counted;
  explicit Image(const cp_image_desc_t& desc)
      : Counted(detail::fetch<cp_image_handle_t>(cpImageCreate, &desc)) {}

  static Image from_file(const std::string& path, cp_format_t format = CP_FORMAT_AUTO) {
    return Image(cp_image_desc_t{nullptr, path.c_str(), nullptr, 0, format});
  }
  // `name` is for messages.
  static Image from_code(std::string_view code, const std::string& name,
                         cp_format_t format = CP_FORMAT_AUTO) {
    return Image(
        cp_image_desc_t{nullptr, name.c_str(), code.empty() ? "" : code.data(), code.size(), format});
  }

  template <class Value>
  void register_variable(const std::string& name, Value& host,
                         cp_variable_kind_t kind = CP_VARIABLE_KIND_DEVICE) const {
    if (kind == CP_VARIABLE_KIND_MANAGED)
      throw Exception(CP_RESULT_ERROR_INVALID_ARGUMENT, "register '" + name + "' with register_managed");
    const cp_variable_desc_t desc{nullptr, name.c_str(), kind, &host, sizeof host, nullptr};
    check(cpImageRegisterVariable(get(), &desc));
  }
  // `slot` will point to the `count` elements that host and devices share.
  template <class Element>
  void register_managed(const std::string& name, Element*& slot, size_t count = 1) const {
    const cp_variable_desc_t desc{
        nullptr, name.c_str(), CP_VARIABLE_KIND_MANAGED, &slot, count * sizeof(Element), nullptr};
    check(cpImageRegisterVariable(get(), &desc));
  }
};

class Kernel : public detail::Counted<cp_kernel_handle_t, cpKernelRetain, cpKernelRelease> {
 public:
  using Counted::Counted;
  Kernel variant(const std::string& name) const {
    return Kernel(detail::fetch<cp_kernel_handle_t>(cpKernelGetVariant, get(), name.c_str()));
  }
};

class Variable : public detail::Counted<cp_variable_handle_t, cpVariableRetain, cpVariableRelease> {
 public:
  using Counted::Counted;
  cp_variable_info_t info(Device device) const {
    return detail::fetch<cp_variable_info_t>(cpVariableGetInfo, get(), device.get());
  }
};

// What to build for a list of devices; with none, for all of the context's.
struct BuildOptions {
  struct Variant {
    std::string name;
    std::vector<std::string> policies;
  };
  std::vector<Device> devices{};
  std::vector<std::string> options{};
  std::vector<std::string> policies{};
  std::vector<std::string> policy_files{};
  std::vector<Variant> variants{};
  cp_build_flags_t flags = 0;
};

// BuildOptions as the C API takes them.
class BuildDesc {
 public:
  explicit BuildDesc(BuildOptions options)
      : options_(std::move(options)), devices_(detail::handles(options_.devices)) {
    for (const std::string& path : options_.policy_files) files_.push_back({path.c_str(), nullptr});
    for (const auto& [name, policies] : options_.variants)
      variants_.push_back({name.c_str(), count(policies), pointers(policies)});
    desc_.device_count = count(devices_);
    desc_.devices = devices_.data();
    desc_.option_count = count(options_.options);
    desc_.options = pointers(options_.options);
    desc_.policy_count = count(options_.policies);
    desc_.policies = pointers(options_.policies);
    desc_.policy_file_count = count(files_);
    desc_.policy_files = files_.data();
    desc_.variant_count = count(variants_);
    desc_.variants = variants_.data();
    desc_.flags = options_.flags;
  }
  BuildDesc(const BuildDesc&) = delete;
  BuildDesc& operator=(const BuildDesc&) = delete;

  const cp_build_desc_t* get() const noexcept { return &desc_; }

 private:
  template <class List>
  static uint32_t count(const List& list) {
    return static_cast<uint32_t>(list.size());
  }
  const char* const* pointers(const std::vector<std::string>& strings) {
    std::vector<const char*>& list = pointers_.emplace_back();
    for (const std::string& string : strings) list.push_back(string.c_str());
    return list.data();
  }

  BuildOptions options_;
  std::vector<cp_device_handle_t> devices_;
  std::vector<cp_policy_file_t> files_;
  std::vector<cp_variant_t> variants_;
  std::deque<std::vector<const char*>> pointers_;
  cp_build_desc_t desc_{};
};

// The strings and bytes that a program returns live as long as it does.
class Program : public detail::Counted<cp_program_handle_t, cpProgramRetain, cpProgramRelease> {
 public:
  using Counted::Counted;
  Program(const Context& context, const Image& image) : Program(context, std::vector<Image>{image}) {}
  Program(const Context& context, const std::vector<Image>& images)
      : Counted(detail::fetch<cp_program_handle_t>(cpProgramCreate, context.get(),
                                                   static_cast<uint32_t>(images.size()),
                                                   detail::handles(images).data())) {}

  void build(const BuildOptions& options = {}) const {
    check(cpProgramBuild(get(), 1, BuildDesc(options).get()));
  }

  cp_build_info_t build_info(Device device) const {
    return detail::fetch<cp_build_info_t>(cpProgramGetBuildInfo, get(), device.get());
  }
  std::string_view output(Device device, cp_output_t which) const {
    const void* data = nullptr;
    size_t size = 0;
    check(cpProgramGetOutput(get(), device.get(), which, &data, &size));
    return {static_cast<const char*>(data), size};
  }
  std::vector<cp_report_entry_t> report(Device device) const {
    return detail::fetch_list<cp_report_entry_t>(cpProgramListReport, get(), device.get());
  }
  std::vector<cp_operand_info_t> operands(Device device) const {
    return detail::fetch_list<cp_operand_info_t>(cpProgramListOperands, get(), device.get());
  }
  std::vector<cp_launch_range_t> launch_ranges(Device device) const {
    return detail::fetch_list<cp_launch_range_t>(cpProgramListLaunchRanges, get(), device.get());
  }
  std::vector<cp_kernel_info_t> kernels(Device device) const {
    return detail::fetch_list<cp_kernel_info_t>(cpProgramListKernels, get(), device.get());
  }
  cp_kernel_info_t describe_kernel(Device device, const std::string& name) const {
    cp_kernel_info_t info{};
    check(cpProgramDescribeKernel(get(), device.get(), name.c_str(), &info));
    return info;
  }
  std::vector<cp_variable_info_t> variables(Device device) const {
    return detail::fetch_list<cp_variable_info_t>(cpProgramListVariables, get(), device.get());
  }

  Kernel kernel(const std::string& name) const {
    return Kernel(detail::fetch<cp_kernel_handle_t>(cpProgramGetKernel, get(), name.c_str()));
  }
  Variable variable(const std::string& name) const {
    return Variable(detail::fetch<cp_variable_handle_t>(cpProgramGetVariable, get(), name.c_str()));
  }
  // By a host address inside a registered variable.
  Variable variable_at(const void* host_address) const {
    cp_variable_handle_t handle = nullptr;
    check(cpProgramGetVariableAt(get(), host_address, &handle, nullptr));
    return Variable(handle);
  }
};

class Event : public detail::Counted<cp_event_handle_t, cpEventRetain, cpEventRelease> {
 public:
  using Counted::Counted;
  void wait() const { check(cpEventWait(get())); }
  // Waits for this event. Both must be timed.
  double seconds_since(const Event& start) const {
    wait();
    return detail::fetch<double>(cpEventGetElapsed, start.get(), get());
  }
};

struct Extent : cp_dim3_t {
  Extent(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1) : cp_dim3_t{width, height, depth} {}
};

struct LaunchShape {
  Extent grid{};
  Extent block{};
  uint32_t shared_bytes = 0;
  cp_launch_flags_t flags = 0;
  const void* extension = nullptr;
};

class Queue : public detail::Counted<cp_queue_handle_t, cpQueueRetain, cpQueueRelease> {
 public:
  using Counted::Counted;
  explicit Queue(const Context& context, Device device = {}) : Counted(create(context, device)) {}

  void wait() const { check(cpQueueWait(get())); }
  void wait_for(const Event& event) const { check(cpEnqueueWaitEvent(get(), event.get())); }
  Event record(cp_event_flags_t flags = 0) const {
    return Event(detail::fetch<cp_event_handle_t>(cpEnqueueRecordEvent, get(), flags));
  }

  void copy(void* destination, const void* source, size_t bytes) const {
    check(cpEnqueueCopy(get(), destination, source, bytes));
  }
  void copy(void* destination, const void* source, size_t bytes, cp_access_flags_t loads,
            cp_access_flags_t stores) const {
    check(cpEnqueueCopyWithPolicy(get(), destination, source, bytes, loads, stores));
  }
  template <class Element>
  void fill(const Buffer<Element>& buffer, const std::common_type_t<Element>& value) const {
    check(cpEnqueueFill(get(), buffer.data(), &value, sizeof value, buffer.bytes()));
  }
  template <class Element>
  void fill(const Buffer<Element>& buffer, const std::common_type_t<Element>& value,
            cp_access_flags_t stores) const {
    check(cpEnqueueFillWithPolicy(get(), buffer.data(), &value, sizeof value, buffer.bytes(), stores));
  }

  // Each argument must have the size of the kernel's parameter. A Buffer stands for its address.
  template <class... Arguments>
  void launch(const Kernel& kernel, const LaunchShape& shape, const Arguments&... arguments) const {
    launch_values(kernel, shape, value_of(arguments)...);
  }

  // The calls below wait for the queue, so that the host's memory is free to use when they return or throw.

  // Takes the result of a cpEnqueue function. It waits after a failure too, for the earlier commands.
  void wait_after(cp_result_t enqueued) const {
    try {
      check(enqueued);
    } catch (...) {
      cpQueueWait(get());
      throw;
    }
    wait();
  }
  template <class Element>
  void write(const Buffer<Element>& buffer, const std::vector<Element>& values) const {
    if (values.size() > buffer.size())
      throw Exception(CP_RESULT_ERROR_OUT_OF_BOUNDS, "there are more values than the buffer holds");
    wait_after(cpEnqueueCopy(get(), buffer.data(), values.data(), values.size() * sizeof(Element)));
  }
  template <class Element>
  std::vector<Element> read(const Buffer<Element>& buffer) const {
    std::vector<Element> values(buffer.size());
    wait_after(cpEnqueueCopy(get(), values.data(), buffer.data(), buffer.bytes()));
    return values;
  }
  template <class Value>
  void write(const Variable& variable, const Value& value, size_t offset = 0) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    wait_after(cpEnqueueWriteVariable(get(), variable.get(), offset, &value, sizeof value));
  }
  template <class Value>
  Value read(const Variable& variable, size_t offset = 0) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    Value value{};
    wait_after(cpEnqueueReadVariable(get(), &value, variable.get(), offset, sizeof value));
    return value;
  }
  // The seconds that the device takes for what `enqueue()` puts into this queue.
  template <class Function>
  double time(const Function& enqueue) const {
    const Event start = record(CP_EVENT_TIMED);
    enqueue();
    return record(CP_EVENT_TIMED).seconds_since(start);
  }

 private:
  static cp_queue_handle_t create(const Context& context, Device device) {
    const cp_queue_desc_t desc{nullptr, device.get()};
    return detail::fetch<cp_queue_handle_t>(cpQueueCreate, context.get(), &desc);
  }
  template <class Value>
  static std::decay_t<const Value> value_of(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>, "a kernel's argument is copied byte by byte");
    return value;
  }
  template <class Element>
  static void* value_of(const Buffer<Element>& buffer) {
    return buffer.data();
  }
  template <class... Values>
  void launch_values(const Kernel& kernel, const LaunchShape& shape, const Values&... values) const {
    const std::array<const void*, sizeof...(Values)> pointers{&values...};
    const std::array<size_t, sizeof...(Values)> sizes{sizeof(Values)...};
    const cp_launch_desc_t desc{shape.extension, shape.grid,        shape.block,     shape.shared_bytes,
                                shape.flags,     sizeof...(Values), pointers.data(), sizes.data()};
    check(cpEnqueueLaunch(get(), kernel.get(), &desc));
  }
};

// A finished search. Only a program that uses this class links libcp_tune.
class Tuning {
 public:
  explicit Tuning(const cp_tune_desc_t& desc) : Tuning(cpTune, desc) {}
  static Tuning of_work(const cp_tune_work_t& work) { return {cpTuneWork, work}; }

  const cp_tuning_info_t& info() const noexcept { return info_; }
  cp_tuning_verdict_t verdict() const {
    cp_tuning_verdict_t verdict{};
    require(cpTuningGetVerdict(handle_.get(), &verdict));
    return verdict;
  }

 private:
  template <class Desc>
  Tuning(cp_result_t (*search)(const Desc*, cp_tuning_handle_t*), const Desc& desc) {
    cp_tuning_handle_t handle = nullptr;
    require(search(&desc, &handle));
    handle_.reset(handle);
    require(cpTuningGetInfo(handle, &info_));
  }

  static void require(cp_result_t result) {
    if (result == CP_RESULT_SUCCESS) return;
    const char* message = "";
    cpTuneGetLastError(&message);
    throw Exception(result, message);
  }

  struct Release {
    void operator()(cp_tuning_handle_t handle) const noexcept { cpTuningRelease(handle); }
  };
  std::unique_ptr<cp_tuning_s, Release> handle_;
  cp_tuning_info_t info_{};
};

}  // namespace v1
}  // namespace cp

#endif
