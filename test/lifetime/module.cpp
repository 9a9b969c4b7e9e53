// This uses no standard C++ library, whose unique symbols would keep a plug-in from being unloaded.
#include "module.hpp"

#define TEXT_OF(value) #value
#define TEXT(value) TEXT_OF(value)
#define TRY(call) \
  if (const cp_result_t result = (call)) return result

namespace {

constexpr const char* source = R"(
  #include <cp/kernel.h>
  CP_EXTERN_VARIABLE uint32_t visits;
  CP_VARIABLE uint32_t g = VALUE;
  CP_KERNEL void k(CP_GLOBAL uint32_t* out) {
    *out = ++g;
    if (COUNT_VISITS) ++visits;
  })";

uint32_t g;
uint32_t visits;
char stub;

class Registration {
 public:
  Registration() noexcept : registered_(enrol()) {}
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() {
    if (kernel_) cpKernelRelease(kernel_);
    if (program_) cpProgramRelease(program_);
    if (image_) cpImageRelease(image_);
  }

  cp_result_t run(cp_context_handle_t context, cp_queue_handle_t queue, void* out) {
    TRY(registered_);
    if (!program_) TRY(build(context));
    const void* const arguments[] = {&out};
    const cp_launch_desc_t launch{
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .argument_count = 1, .arguments = arguments};
    TRY(cpEnqueueLaunch(queue, kernel_, &launch));
    return cpQueueWait(queue);
  }

 private:
  cp_result_t enrol() {
    const cp_image_desc_t code{.data = source};
    const cp_variable_desc_t variable{nullptr, "g", CP_VARIABLE_KIND_DEVICE, &g, sizeof g};
    TRY(cpImageCreate(&code, &image_));
    TRY(cpImageRegisterVariable(image_, &variable));
    return cpImageRegisterKernel(image_, "k", &stub);
  }

  cp_result_t build(cp_context_handle_t context) {
    uint32_t count = 0;
    const cp_device_handle_t* devices = nullptr;
    bool host_variables = false;
    TRY(cpContextListDevices(context, &count, &devices));
    TRY(cpDeviceHasFeature(devices[0], CP_FEATURE_HOST_VARIABLES, &host_variables));
    const cp_variable_desc_t counter{nullptr, "visits", CP_VARIABLE_KIND_HOST, &visits, sizeof visits};
    if (host_variables) TRY(cpImageRegisterVariable(image_, &counter));
    const char* const options[] = {"-DVALUE=" TEXT(MODULE_VALUE),
                                   host_variables ? "-DCOUNT_VISITS=1" : "-DCOUNT_VISITS=0"};
    const cp_build_desc_t desc{.option_count = 2, .options = options};
    TRY(cpProgramCreate(context, 1, &image_, &program_));
    TRY(cpProgramBuild(program_, 1, &desc));
    return cpProgramGetKernelAt(program_, &stub, &kernel_);
  }

  cp_image_handle_t image_ = nullptr;
  cp_program_handle_t program_ = nullptr;
  cp_kernel_handle_t kernel_ = nullptr;
  cp_result_t registered_;
};

Registration registration;

cp_result_t run(cp_context_handle_t context, cp_queue_handle_t queue, void* out) {
  return registration.run(context, queue, out);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Module MODULE_ENTRY{&g, run, &visits};
