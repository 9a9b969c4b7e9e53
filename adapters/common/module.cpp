#include "common/module.hpp"

#include "build/slots.hpp"

namespace cp::gpu {
namespace {

class Module final : public runtime::Module {
 public:
  Module(Runtime& runtime, const build::Artifact& artifact, const std::map<std::string, void*>& addresses)
      : runtime_(runtime), binding_(binding_of(artifact)) {
    const Current current(runtime_.context());
    handle_ = load_module(artifact,
                          binding_ == CP_MECHANISM_RELOCATION ? addresses : std::map<std::string, void*>());
  }

  // Writes external variables' addresses into their slots, on a private stream that waits for no other work.
  void fill_slots(const build::Artifact& artifact, std::map<std::string, void*> addresses) {
    if (binding_ != CP_MECHANISM_POINTER_SLOT || addresses.empty()) return;
    const Current current(runtime_.context());
    const Stream stream;
    for (const build::VariableInfo& external : artifact.variables) {
      if (!external.external) continue;
      void*& address = addresses.at(external.symbol);
      address = address_for_kernels(address);
      check(api.copy(device_pointer(variable(build::slot_symbol(external.symbol, external.size))),
                     device_pointer(&address), sizeof(void*), stream.get()),
            "filling a variable's slot");
    }
    check(api.stream_synchronize(stream.get()), "filling the variables' slots");
  }

  ~Module() override {
    runtime::finish("unloading a program", [&] {
      const Current current(runtime_.context());
      check_release(api.module_unload(handle_), "unloading a module");
    });
  }

  std::unique_ptr<runtime::Function> function(const build::KernelInfo& kernel) override {
    const Current current(runtime_.context());
    DriverFunction function{};
    const Result result = api.module_get_function(&function, handle_, kernel.symbol.c_str());
    if (result != success) raise(result, cat("loading the kernel ", kernel.symbol));
    return std::make_unique<Function>(runtime_, function);
  }

  void* variable(const std::string& symbol) override {
    const Current current(runtime_.context());
    DevicePointer address{};
    size_t size = 0;
    const Result result = api.module_get_global(&address, &size, handle_, symbol.c_str());
    if (result != success) raise(result, cat("finding the variable ", symbol));
    return reinterpret_cast<void*>(address);
  }

  cp_mechanism_t binding() const override { return binding_; }

 private:
  Runtime& runtime_;
  cp_mechanism_t binding_;
  DriverModule handle_{};
};

}  // namespace

Function::Function(Runtime& runtime, DriverFunction handle) : runtime_(runtime), handle_(handle) {
  for (const auto& [property, attribute] : function_attributes) {
    int value = 0;
    check(api.function_get_attribute(&value, attribute, handle_), "asking about a kernel");
    properties_[property] = value;
  }
  const uint64_t room = runtime_.context().device().info().limits.shared_bytes;
  const uint64_t most = room - std::min(room, properties_[CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES]);
  properties_[CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES] = most;
  // Limits are raised once, so that launches need no state. Occupancy depends only on what a launch asks for.
  lift_launch_limits(handle_, runtime_.context().device(), most);
}

uint32_t Function::occupancy(uint32_t block_threads, uint32_t shared_bytes) {
  const Current current(runtime_.context());
  int blocks = 0;
  check(api.occupancy(&blocks, handle_, static_cast<int>(block_threads), shared_bytes),
        "asking for the occupancy");
  return blocks;
}

std::unique_ptr<runtime::Module> Runtime::load(const build::Artifact& artifact,
                                               const std::map<std::string, void*>& addresses) {
  auto module = std::make_unique<Module>(*this, artifact, addresses);
  module->fill_slots(artifact, addresses);
  return module;
}

}  // namespace cp::gpu
