#include "frontends/runtime/module.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

namespace cp::runtime_api {
namespace {

cp_variable_info_t variable_in(const Program& program, const std::string& name, const Device& device) {
  const Variable variable(fetch<cp_variable_handle_t>(cpProgramGetVariable, program.get(), name.c_str()));
  return fetch<cp_variable_info_t>(cpVariableGetInfo, variable.get(), device.get());
}

void copy_now(void* to, const void* from, size_t size, const Device& device) {
  const SpareQueue queue(device);
  check(cpEnqueueCopy(queue.get(), to, from, size));
  check(cpQueueWait(queue.get()));
}

bool is_managed(const SharedVariable& variable) { return variable.kind == CP_VARIABLE_KIND_MANAGED; }

}  // namespace

Image Module::new_image() const {
  if (!problem_.empty()) refuse(cudaErrorNoKernelImageForDevice, cat(name_, ": ", problem_));
  return Image::from_code(code_.bytes, name_);
}

void Module::add(SharedVariable variable) {
  const std::scoped_lock lock(mutex_);
  unregistered_.push_back(std::move(variable));
}

Program Module::build(const Image& image, const Device& device) const {
  const cp_image_handle_t images = image.get();
  const cp_device_handle_t devices = device.get();
  Program program(fetch<cp_program_handle_t>(cpProgramCreate, context(), 1, &images));
  const cp_build_desc_t desc{.device_count = 1, .devices = &devices};
  check(cpProgramBuild(program.get(), 1, &desc));
  for (const SharedVariable& variable : pointed_to_)
    copy_now(variable_in(program, variable.name, device).address, variable.host_address, sizeof(void*),
             device);
  return program;
}

// nvcc's machine code defines its managed variables, with their values, and the driver makes them managed
// when it loads that. With one device they are used where they are. For more, all devices must share one
// instance, so the values are read, and libcp builds the PTX again around storage of its own.
void Module::adopt_managed_of_nvcc() {
  const Device& device = current_device();
  const Program program = build(image_, device);
  std::vector<std::pair<SharedVariable*, void*>> defined;
  bool in_place = machine().devices.size() == 1;
  for (SharedVariable& variable : unregistered_) {
    void* address = variable_in(program, variable.name, device).address;
    in_place &= fetch<cp_memory_info_t>(cpMemGetInfo, context(), address).kind == CP_MEMORY_KIND_MANAGED;
    defined.emplace_back(&variable, address);
  }
  for (const auto& [variable, address] : defined) {
    if (in_place) {
      std::memcpy(variable->host_address, &address, sizeof address);
      continue;
    }
    std::string value(variable->size, '\0');
    copy_now(value.data(), address, value.size(), device);
    const cp_variable_desc_t desc{nullptr,        variable->name.c_str(),
                                  variable->kind, variable->host_address,
                                  variable->size, value.data()};
    check(cpImageRegisterVariable(image_.get(), &desc));
  }
  unregistered_.clear();
  if (in_place) builds_[device.number].program = program;
  holds_managed_ = in_place;
}

// hipcc's device code reaches a managed variable through a pointer of the same name.
void Module::allocate_managed_of_hipcc(SharedVariable& variable) {
  if (std::ranges::count(pointed_to_, variable.host_address, &SharedVariable::host_address)) return;
  const cp_memory_desc_t desc{.kind = CP_MEMORY_KIND_MANAGED};
  char* storage = storage_.emplace_back(machine().context, variable.size, desc).data();
  std::memcpy(storage, variable.initial_value, variable.size);
  std::memcpy(variable.host_address, &storage, sizeof storage);
  pointed_to_.push_back(variable);
}

void Module::register_shared() {
  if (!image_) image_ = new_image();
  if (unregistered_.empty()) return;
  const auto is_defined_by_nvcc = [&](const SharedVariable& variable) {
    return is_managed(variable) && code_.maker == Embedded::Maker::nvcc;
  };
  const auto add_to_image = [&](SharedVariable& variable) {
    if (is_defined_by_nvcc(variable)) return;
    if (is_managed(variable) && code_.maker == Embedded::Maker::hipcc)
      return allocate_managed_of_hipcc(variable);
    const cp_variable_desc_t desc{nullptr,       variable.name.c_str(), variable.kind, variable.host_address,
                                  variable.size, variable.initial_value};
    check(cpImageRegisterVariable(image_.get(), &desc));
  };
  // After a failure the list is whole, so the next use fails too. Registering twice does no harm.
  for (SharedVariable& variable : unregistered_) add_to_image(variable);
  std::erase_if(unregistered_, std::not_fn(is_defined_by_nvcc));
  if (!unregistered_.empty()) adopt_managed_of_nvcc();
  check(cpImageInitManaged(image_.get(), context()));
}

void Module::allocate_managed() {
  machine();  // It looks at all modules, so it must start before one is locked.
  const std::scoped_lock lock(mutex_);
  register_shared();
}

Program Module::program_on(const Device& device) {
  const std::scoped_lock lock(mutex_);
  Build& built = builds_[device.number];
  if (!built.program && built.failure == cudaSuccess) {
    try {
      register_shared();
      if (!built.program) built.program = build(image_, device);
    } catch (...) {
      built.failure = code_of_exception();
      tell(cat("the device code of ", name_, " cannot be used on ", device.adapter(), ':', device.number,
               ", so its kernels do not run"));
    }
  }
  require(built.failure == cudaSuccess, built.failure);
  return built.program;
}

Symbol Module::variable_on(const std::string& name, const Device& device) {
  const cp_variable_info_t info = variable_in(program_on(device), name, device);
  const std::scoped_lock lock(mutex_);
  const auto pointed = std::ranges::find(pointed_to_, name, &SharedVariable::name);
  if (pointed != pointed_to_.end()) return {*static_cast<char**>(pointed->host_address), pointed->size};
  return {static_cast<char*>(info.address), info.size};
}

bool Module::is_built() {
  const std::scoped_lock lock(mutex_);
  return !builds_.empty();
}

void Module::forget(const Device& device) {
  const std::scoped_lock lock(mutex_);
  if (!holds_managed_) builds_.erase(device.number);
}

}  // namespace cp::runtime_api
