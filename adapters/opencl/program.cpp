#include "opencl/program.hpp"

#include <algorithm>
#include <bit>

#include "support/library.hpp"

namespace cp::opencl {
namespace {

// Intel's runtime for CPUs reports each step of every build, and what its vectoriser did.
bool is_progress(std::string_view line) {
  return is_one_of(line, {"Compilation started", "Compilation done", "Linking started", "Linking done",
                          "Device build started", "Device build done", "Done."}) ||
         line.starts_with("Options used by backend compiler:") || line.starts_with("remark: <unknown>:") ||
         (line.starts_with("Kernel \"") && line.find(" vectorized") != line.npos);
}

std::string log_of(cl_program program, cl_device_id device) {
  const std::string all = query_text(api.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  std::string text;
  for (const std::string_view line : split(all, '\n')) {
    if (!is_progress(line)) text += cat(line, '\n');
  }
  return trim(text).empty() ? "" : cat(trim(text), '\n');
}

void check_step(cl_int status, cl_program program, cl_device_id device, std::string& log) {
  check_resources(status, "the driver's build");
  const std::string said = program ? log_of(program, device) : "";
  log += said;
  if (status == CL_SUCCESS) return;
  if (said.empty()) raise(status, "the driver's build");
  fail(CP_RESULT_ERROR_BUILD_FAILED, said);
}

// Of a type such as "uint4". Zero if it is not one of OpenCL C's numbers.
uint32_t size_of(std::string_view type) {
  static constexpr std::pair<std::string_view, uint32_t> scalars[] = {
      {"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}, {"half", 2}, {"float", 4}, {"double", 8}};
  if (type.starts_with("unsigned ")) type.remove_prefix(type.find(' ') + 1);
  if (type.starts_with('u')) type.remove_prefix(1);
  for (const auto& [name, size] : scalars) {
    if (!type.starts_with(name)) continue;
    const std::string_view lanes = type.substr(name.size());
    if (lanes.empty()) return size;
    if (is_one_of(lanes, {"2", "3", "4", "8", "16"}))
      return size * std::bit_ceil(parse_number(lanes).value_or(1));
  }
  return 0;
}

build::KernelInfo describe(cl_program program, const std::string& symbol, const std::string& name) {
  const Owned<cl_kernel> kernel =
      create(cat("creating the kernel '", symbol, '\''), api.clCreateKernel, program, symbol.c_str());
  build::KernelInfo info{symbol};
  const auto count = query<cl_uint>(api.clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint i = 0, offset = 0; i < count; ++i) {
    const auto space = query<cl_kernel_arg_address_qualifier>(api.clGetKernelArgInfo, kernel.get(), i,
                                                              CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (!space)
      fail(CP_RESULT_ERROR_UNSUPPORTED, name,
           " does not describe its kernels' parameters; build it with -cl-kernel-arg-info, or with libcp if "
           "the driver keeps no description in its binaries");
    const std::string type = query_text(api.clGetKernelArgInfo, kernel.get(), i, CL_KERNEL_ARG_TYPE_NAME);
    const bool local = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    const bool pointer = !local && type.ends_with('*');
    const uint32_t size = pointer ? sizeof(void*) : size_of(type);
    if (!local && size == 0) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, name, ": the driver does not tell the size of '", type,
           "', which the kernel '", symbol, "' takes by value");
    }
    info.parameters.push_back(
        {query_text(api.clGetKernelArgInfo, kernel.get(), i, CL_KERNEL_ARG_NAME), offset, size, pointer});
    offset += size;
  }
  return info;
}

}  // namespace

Owned<cl_program> build_spirv(cl_context context, cl_device_id device, std::string_view module,
                              const std::string& options, std::string& log) {
  const CompilerUse use;
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(api.clCreateProgramWithIL(context, module.data(), module.size(), &status));
  check_resources(status, "creating a program");
  if (status != CL_SUCCESS)
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "the driver does not take the SPIR-V (", status_text(status), ')');
  check_step(api.clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr), program.get(),
             device, log);
  return program;
}

Owned<cl_program> build_sources(cl_context context, cl_device_id device, const std::vector<Source>& sources,
                                std::string& log) {
  const CompilerUse use;
  std::vector<Owned<cl_program>> owned;
  std::vector<cl_program> parts;
  for (const auto& [text, options] : sources) {
    const char* start = text.c_str();
    cl_program part =
        parts.emplace_back(owned
                               .emplace_back(create("creating a program", api.clCreateProgramWithSource,
                                                    context, 1, &start, nullptr))
                               .get());
    check_step(sources.size() == 1 ? api.clBuildProgram(part, 1, &device, options.c_str(), nullptr, nullptr)
                                   : api.clCompileProgram(part, 1, &device, options.c_str(), 0, nullptr,
                                                          nullptr, nullptr, nullptr),
               part, device, log);
  }
  if (sources.size() == 1) return std::move(owned[0]);
  cl_int status = CL_SUCCESS;
  Owned<cl_program> whole(
      api.clLinkProgram(context, 1, &device, nullptr, parts.size(), parts.data(), nullptr, nullptr, &status));
  check_step(status, whole.get(), device, log);
  return whole;
}

Owned<cl_program> load_binary(cl_context context, cl_device_id device, std::string_view binary,
                              const std::string& name) {
  const CompilerUse use;
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(
      api.clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &status));
  if (status == CL_SUCCESS) status = api.clBuildProgram(program.get(), 1, &device, nullptr, nullptr, nullptr);
  if (status == CL_SUCCESS) return program;
  check_resources(status, "loading a binary");
  fail(CP_RESULT_ERROR_INVALID_IMAGE, "the driver does not take ", name, " (", status_text(status), ')',
       program ? cat('\n', log_of(program.get(), device)) : "");
}

std::string binary_of(cl_program program, cl_device_id device) {
  const CompilerUse use;
  const auto devices = query_list<cl_device_id>(api.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = query_list<size_t>(api.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  std::vector<std::string> binaries;
  std::vector<char*> places;
  binaries.reserve(sizes.size());
  places.reserve(sizes.size());
  for (const size_t size : sizes) places.push_back(binaries.emplace_back(size, '\0').data());
  check(api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*),
                             static_cast<void*>(places.data()), nullptr),
        "getting the binary");
  const size_t index = std::ranges::find(devices, device) - devices.begin();
  if (index >= binaries.size() || binaries[index].empty())
    fail(CP_RESULT_ERROR_DRIVER, "the driver gave no binary");
  return std::move(binaries[index]);
}

std::vector<build::KernelInfo> kernels_of(cl_program program, const std::string& name) {
  std::vector<build::KernelInfo> kernels;
  const std::string symbols = query_text(api.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  for (const std::string_view symbol : split(symbols, ';')) {
    if (!symbol.empty()) kernels.push_back(describe(program, std::string(symbol), name));
  }
  return kernels;
}

}  // namespace cp::opencl
