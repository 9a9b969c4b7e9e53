// The devices that libcp can use, and the context that those of one platform share.
#pragma once

#include "opencl/heap.hpp"
#include "runtime/device.hpp"

namespace cp::opencl {

class Device;

// Why libcp cannot use a device. Empty if it can.
std::string why_unusable(cl_device_id device);

// What some device may have.
Features possible_features();

// One cl_context serves all libcp contexts, so that memory and events pass between a platform's devices.
class Platform {
 public:
  Platform(cl_platform_id id, std::vector<cl_device_id> devices);

  // That context, made when it is first needed; or else the caller's own.
  std::shared_ptr<Heap> heap(cl_context native = nullptr);
  bool has_usm() const { return usm_.has_value(); }

  // Intel's way to a variable. Null elsewhere.
  using FindVariable = cl_int (*)(cl_device_id, cl_program, const char*, size_t*, void**);
  FindVariable find_variable() const { return find_variable_; }

  std::map<cl_device_id, Device*> listed;

 private:
  cl_platform_id id_;
  std::vector<cl_device_id> devices_;
  std::optional<Usm> usm_;
  FindVariable find_variable_;
  std::mutex mutex_;
  std::shared_ptr<Heap> heap_;
};

class Device final : public runtime::Device {
 public:
  static std::unique_ptr<Device> make(const std::shared_ptr<Platform>& platform, cl_device_id id,
                                      uint32_t index);
  Device(runtime::DeviceInfo info, std::shared_ptr<Platform> platform, cl_device_id id,
         std::unique_ptr<build::Toolchain> toolchain);

  cl_device_id id() const { return id_; }
  Platform& platform() const { return *platform_; }
  // Of a launch, in each dimension.
  uint64_t largest_offset() const { return largest_offset_; }

  std::shared_ptr<runtime::Runtime> open(void* native) override;
  void require_peer(const runtime::Device& other) const override;
  runtime::Link link_to(const runtime::Device& other) const override;
  uint64_t free_memory_bytes() const override;
  uint64_t native() const override { return reinterpret_cast<uintptr_t>(id_); }

 private:
  std::shared_ptr<Platform> platform_;
  cl_device_id id_;
  uint64_t largest_offset_;
  std::unique_ptr<build::Toolchain> toolchain_;
};

}  // namespace cp::opencl
