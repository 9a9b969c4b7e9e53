#include <cp/cp.h>

#include <cstdlib>

#include "runtime.hpp"
#include "support/error.hpp"

namespace cp::bench {
namespace {

void check(cp_result_t result) {
  if (result == CP_RESULT_SUCCESS) return;
  const char* message = "";
  cpGetLastError(&message);
  fail(result, message);
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cp_result_t (*)(Handle)>;

// Calls a function whose last parameter receives a handle.
template <class Handle, class Create, class... Arguments>
Owned<Handle> own(cp_result_t (*release)(Handle), Create create, Arguments... arguments) {
  Handle handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, release};
}

Owned<cp_context_handle_t> host_context() {
  setenv("CP_ADAPTER", "host", 1);
  uint32_t count = 0;
  const cp_device_handle_t* devices = nullptr;
  check(cpListDevices(&count, &devices));
  return own(cpContextRelease, cpContextCreate, 1, devices);
}

Owned<cp_program_handle_t> build(cp_context_handle_t context, std::string_view source,
                                 const std::string& policies) {
  const cp_image_desc_t text{.path = "kernels.cu", .data = source.data(), .size = source.size()};
  const auto image = own(cpImageRelease, cpImageCreate, &text);
  const std::array images{image.get()};
  auto program = own(cpProgramRelease, cpProgramCreate, context, 1, images.data());
  const char* lines = policies.c_str();
  const cp_build_desc_t desc{.policy_count = policies.empty() ? 0U : 1U, .policies = &lines};
  check(cpProgramBuild(program.get(), 1, &desc));
  return program;
}

class Libcp : public Runtime {
 public:
  Libcp(std::string_view source, size_t count, const std::string& policies)
      : count_(count), program_(build(context_.get(), source, policies)) {
    for (void*& array : arrays_) check(cpMemAlloc(context_.get(), count * sizeof(float), nullptr, &array));
  }
  Libcp(const Libcp&) = delete;
  Libcp& operator=(const Libcp&) = delete;
  ~Libcp() override {
    for (void* array : arrays_) cpMemFree(context_.get(), array);
  }

  std::string name() const override { return "libcp"; }

  void reset(const std::vector<float>& values) override {
    const float zero = 0;
    for (size_t i = 0; i < 2; ++i)
      check(cpEnqueueCopy(queue_.get(), arrays_[i], values.data(), count_ * sizeof(float)));
    check(cpEnqueueFill(queue_.get(), arrays_[2], &zero, sizeof zero, count_ * sizeof(float)));
    check(cpQueueWait(queue_.get()));
  }

  void run(const Case& chosen, int times) override {
    const auto kernel = own(cpKernelRelease, cpProgramGetKernel, program_.get(), chosen.kernel.c_str());
    const std::array<const void*, 4> arguments{&arrays_[0], &arrays_[1], &arrays_[2], &chosen.size};
    const cp_launch_desc_t launch{.grid = {chosen.grid[0], chosen.grid[1], 1},
                                  .block = {chosen.block[0], chosen.block[1], 1},
                                  .argument_count = arguments.size(),
                                  .arguments = arguments.data()};
    for (int i = 0; i < times; ++i) check(cpEnqueueLaunch(queue_.get(), kernel.get(), &launch));
    check(cpQueueWait(queue_.get()));
  }

  std::vector<float> output() override {
    std::vector<float> values(count_);
    check(cpEnqueueCopy(queue_.get(), values.data(), arrays_[2], count_ * sizeof(float)));
    check(cpQueueWait(queue_.get()));
    return values;
  }

 private:
  size_t count_;
  Owned<cp_context_handle_t> context_ = host_context();
  Owned<cp_queue_handle_t> queue_ = own(cpQueueRelease, cpQueueCreate, context_.get(), nullptr);
  Owned<cp_program_handle_t> program_;
  std::array<void*, 3> arrays_{};
};

}  // namespace

std::unique_ptr<Runtime> open_libcp(std::string_view source, size_t count, const std::string& policies) {
  return std::make_unique<Libcp>(source, count, policies);
}

}  // namespace cp::bench
