#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <cstdlib>

#include "runtime.hpp"
#include "support/error.hpp"

namespace cp::bench {
namespace {

constexpr std::string_view definitions = R"(
#define CP_KERNEL kernel
#define CP_GLOBAL global
#define CP_SHARED local
#define uint32_t uint
#define uint64_t ulong
#define cp_thread_id get_local_id
#define cp_block_id get_group_id
#define cp_block_size get_local_size
#define cp_global_id get_global_id
#define cp_global_size get_global_size
#define cp_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
)";

void check(cl_int status) {
  if (status != CL_SUCCESS) fail(CP_RESULT_ERROR_UNAVAILABLE, "PoCL gave OpenCL error ", status);
}

// Calls a function whose last parameter receives its status.
template <class Handle, class Create, class... Arguments>
auto created(cl_int (*release)(Handle), Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Handle handle = create(arguments..., &status);
  check(status);
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, release);
}

class Pocl : public Runtime {
 public:
  Pocl(std::string_view source, size_t count) : count_(count) {
    setenv("OCL_ICD_VENDORS", CP_POCL_FOLDER "/etc/OpenCL/vendors", 1);
    check(clGetPlatformIDs(1, &platform_, nullptr));
    check(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_CPU, 1, &device_, nullptr));
    context_ = created(clReleaseContext, clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    queue_ =
        created(clReleaseCommandQueue, clCreateCommandQueueWithProperties, context_.get(), device_, nullptr);
    const std::string whole = cat(definitions, source);
    const char* text = whole.c_str();
    program_ = created(clReleaseProgram, clCreateProgramWithSource, context_.get(), 1, &text, nullptr);
    check(clBuildProgram(program_.get(), 1, &device_, "", nullptr, nullptr));
    for (auto& array : arrays_) {
      array = created(clReleaseMemObject, clCreateBuffer, context_.get(), CL_MEM_READ_WRITE,
                      count * sizeof(float), nullptr);
    }
  }

  std::string name() const override {
    const auto text = [&](cl_device_info what) {
      std::array<char, 512> value{};
      check(clGetDeviceInfo(device_, what, value.size(), value.data(), nullptr));
      return std::string(value.data());
    };
    return cat("PoCL ", text(CL_DRIVER_VERSION), " on ", text(CL_DEVICE_NAME));
  }

  void reset(const std::vector<float>& values) override {
    const std::vector<float> zeros(count_);
    for (size_t i = 0; i < arrays_.size(); ++i) {
      check(clEnqueueWriteBuffer(queue_.get(), arrays_[i].get(), CL_TRUE, 0, count_ * sizeof(float),
                                 (i < 2 ? values : zeros).data(), 0, nullptr, nullptr));
    }
  }

  void run(const Case& chosen, int times) override {
    const auto kernel = created(clReleaseKernel, clCreateKernel, program_.get(), chosen.kernel.c_str());
    for (cl_uint i = 0; i < arrays_.size(); ++i) {
      cl_mem array = arrays_[i].get();
      check(clSetKernelArg(kernel.get(), i, sizeof(cl_mem), &array));
    }
    check(clSetKernelArg(kernel.get(), 3, sizeof chosen.size, &chosen.size));
    const std::array<size_t, 2> local{chosen.block[0], chosen.block[1]};
    const std::array<size_t, 2> global{local[0] * chosen.grid[0], local[1] * chosen.grid[1]};
    for (int i = 0; i < times; ++i) {
      check(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 2, nullptr, global.data(), local.data(), 0,
                                   nullptr, nullptr));
    }
    check(clFinish(queue_.get()));
  }

  std::vector<float> output() override {
    std::vector<float> values(count_);
    check(clEnqueueReadBuffer(queue_.get(), arrays_[2].get(), CL_TRUE, 0, count_ * sizeof(float),
                              values.data(), 0, nullptr, nullptr));
    return values;
  }

 private:
  size_t count_;
  cl_platform_id platform_ = nullptr;
  cl_device_id device_ = nullptr;
  std::shared_ptr<_cl_context> context_;
  std::shared_ptr<_cl_command_queue> queue_;
  std::shared_ptr<_cl_program> program_;
  std::array<std::shared_ptr<_cl_mem>, 3> arrays_;
};

}  // namespace

std::unique_ptr<Runtime> open_pocl(std::string_view source, size_t count) {
  return std::make_unique<Pocl>(source, count);
}

}  // namespace cp::bench
