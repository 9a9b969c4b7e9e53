// The device code of one source file or device link, which is built for a device at its first use there.
#pragma once

#include <map>
#include <mutex>

#include "frontends/runtime/embedded.hpp"
#include "frontends/runtime/machine.hpp"

namespace cp::runtime_api {

// A managed or host-resident variable, which has one instance for the host and all devices.
struct SharedVariable {
  std::string name;
  cp_variable_kind_t kind;
  void* host_address;  // Of a managed one, the address of the host's pointer to it.
  size_t size;
  const void* initial_value = nullptr;  // Only clang gives one. nvcc's is in the device code.
};

// A variable on one device.
struct Symbol {
  char* address;
  size_t size;
};

class Module {
 public:
  // `name` is for messages. If `problem` is not empty, it says why the module cannot be built.
  Module(Embedded code, std::string name, std::string problem)
      : code_(code), name_(std::move(name)), problem_(std::move(problem)) {}

  const Embedded& code() const { return code_; }
  Image new_image() const;

  void add(SharedVariable variable);
  // Gives the managed variables their storage, and fills the host's pointers to them.
  void allocate_managed();
  // A failure is remembered, and not tried again.
  Program program_on(const Device& device);
  Symbol variable_on(const std::string& name, const Device& device);
  bool is_built();
  // The next use of the device builds again, so that variables have their initial values.
  void forget(const Device& device);

 private:
  struct Build {
    Program program;
    cudaError_t failure = cudaSuccess;
  };

  Program build(const Image& image, const Device& device) const;
  void register_shared();
  void adopt_managed_of_nvcc();
  void allocate_managed_of_hipcc(SharedVariable& variable);

  const Embedded code_;
  const std::string name_;
  const std::string problem_;
  std::mutex mutex_;
  Image image_;
  std::vector<SharedVariable> unregistered_;
  std::vector<SharedVariable>
      pointed_to_;                     // hipcc's managed variables, whose pointers each build must be given.
  std::vector<Buffer<char>> storage_;  // Of those.
  bool holds_managed_ = false;         // The build is the storage of nvcc's managed variables.
  std::map<int, Build> builds_;
};

// What is registered, in registry.cpp.

// A kernel on one device. These are never freed, so a launch needs no lock to use one.
struct Kernel {
  const void* address = nullptr;
  int device = 0;
  Program program;
  cp::Kernel handle;
  std::vector<size_t> parameter_sizes;
  std::atomic<int> shared_bytes_allowed = -1;  // What cudaFuncSetAttribute gave.
  std::atomic<int> carveout = -1;
};

// The kernels that were used last, by a hash of the address and the device.
inline constinit std::array<std::atomic<Kernel*>, 4096> recent_kernels{};

inline std::atomic<Kernel*>& recent_kernel(const void* address, int device) {
  return recent_kernels[((reinterpret_cast<uintptr_t>(address) + device) * 0x9e3779b97f4a7c15) >> 52];
}

Kernel& look_up_kernel(const void* address, const Device& device);

inline Kernel& kernel_at(const void* address, const Device& device) {
  Kernel* kernel = recent_kernel(address, device.number).load(std::memory_order_acquire);
  if (kernel && kernel->address == address && kernel->device == device.number) [[likely]]
    return *kernel;
  return look_up_kernel(address, device);
}

Symbol symbol_at(const void* host_address, const Device& device);

// Of the module that is quickest to load. Empty if there is none.
Image smallest_image();
bool has_code_from(Embedded::Maker maker);
// Frees the code and variables of the libraries that dlclose has unloaded.
void release_closed_libraries();
void reset_modules(const Device& device);

}  // namespace cp::runtime_api
