// The baselines: PoCL and Intel's runtime for CPUs, through one OpenCL loader.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <algorithm>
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
#define expf exp
#define sinf sin
#define cp_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
)";

void check(cl_int status) {
  if (status != CL_SUCCESS) fail(CP_RESULT_ERROR_UNAVAILABLE, "a baseline gave OpenCL error ", status);
}

// Calls a function whose last parameter receives its status.
template <class Handle, class Create, class... Arguments>
auto created(cl_int (*release)(Handle), Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Handle handle = create(arguments..., &status);
  check(status);
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, release);
}

template <class Query, class Handle>
std::string text_of(Query query, Handle handle, cl_uint what) {
  std::array<char, 512> value{};
  check(query(handle, what, value.size(), value.data(), nullptr));
  return value.data();
}

class OpenCl : public Runtime {
 public:
  OpenCl(cl_platform_id platform, std::string_view source, size_t count) : count_(count) {
    const bool is_intel = text_of(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR).starts_with("Intel");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device_, nullptr));
    const std::string version = text_of(clGetDeviceInfo, device_, CL_DRIVER_VERSION);
    name_ = cat(is_intel ? "Intel " : "PoCL ", version.substr(0, version.find('.', version.find('.') + 1)));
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

  std::string name() const override { return name_; }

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
  std::string name_;
  cl_device_id device_ = nullptr;
  std::shared_ptr<_cl_context> context_;
  std::shared_ptr<_cl_command_queue> queue_;
  std::shared_ptr<_cl_program> program_;
  std::array<std::shared_ptr<_cl_mem>, 3> arrays_;
};

}  // namespace

std::vector<std::unique_ptr<Runtime>> open_baselines(std::string_view source, size_t count) {
  setenv("OCL_ICD_VENDORS", CP_BASELINES_FOLDER, 1);
  cl_uint found = 0;
  check(clGetPlatformIDs(0, nullptr, &found));
  if (found != CP_BASELINES)
    fail(CP_RESULT_ERROR_UNAVAILABLE, "not every OpenCL runtime in " CP_BASELINES_FOLDER " can be loaded");
  std::vector<cl_platform_id> platforms(found);
  check(clGetPlatformIDs(found, platforms.data(), nullptr));
  std::vector<std::unique_ptr<Runtime>> baselines;
  baselines.reserve(found);
  for (cl_platform_id platform : platforms)
    baselines.push_back(std::make_unique<OpenCl>(platform, source, count));
  std::ranges::sort(baselines, std::greater(), &Runtime::name);
  return baselines;
}

}  // namespace cp::bench
