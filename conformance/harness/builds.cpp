#include "harness/builds.hpp"

#include <deque>
#include <map>

#include "embedded/basic_kernels.hpp"
#include "harness/table.hpp"

namespace conformance {
namespace {

std::string binary_path;
Program basic;
std::map<std::string, Program> programs_by_source;

}  // namespace

void use_binary(const std::string& path) { binary_path = path; }
std::string_view basic_source() { return cp::embedded::basic_kernels; }

Image basic_image() {
  if (binary_path.empty()) return make_image(basic_source(), CP_FORMAT_SOURCE, "basic_kernels.cu");
  const cp_image_desc_t desc{.path = binary_path.c_str(), .format = CP_FORMAT_BINARY};
  Image image;
  ok(cpImageCreate(&desc, image.out()));
  return image;
}

Image source_image(const std::string& code, const char* name) {
  return make_image("#include <cp/kernel.h>\n" + code, CP_FORMAT_AUTO, name);
}

Image make_image(std::string_view bytes, cp_format_t format, const char* name) {
  const cp_image_desc_t desc{.path = name, .data = bytes.data(), .size = bytes.size(), .format = format};
  Image image;
  ok(cpImageCreate(&desc, image.out()));
  return image;
}

cp_result_t register_variable(cp_image_handle_t image, const char* name, cp_variable_kind_t kind,
                              void* address, size_t size, const void* initial_value) {
  const cp_variable_desc_t desc{nullptr, name, kind, address, size, initial_value};
  return cpImageRegisterVariable(image, &desc);
}

Program make_program(const std::vector<cp_image_handle_t>& images, cp_context_handle_t owner) {
  Program program;
  ok(cpProgramCreate(owner, images.size(), images.data(), program.out()));
  return program;
}

cp_result_t submit(decltype(&cpProgramBuild) step, cp_program_handle_t program,
                   const std::vector<Request>& requests) {
  std::deque<std::vector<const char*>> arrays;
  const auto array = [&](const Strings& strings) {
    auto& pointers = arrays.emplace_back();
    for (const std::string& string : strings) pointers.push_back(string.c_str());
    return pointers.data();
  };
  const auto count = [](const auto& items) { return static_cast<uint32_t>(items.size()); };
  std::deque<std::vector<cp_variant_t>> variants;
  std::deque<cp_build_specialization_t> extensions;
  std::vector<cp_build_desc_t> descs;
  for (const Request& request : requests) {
    auto& own = variants.emplace_back();
    for (const auto& [name, rules] : request.variants)
      own.push_back({name.c_str(), count(rules), array(rules)});
    extensions.push_back(
        {nullptr, CP_EXTENSION_BUILD_SPECIALIZATION, count(request.constants), request.constants.data()});
    descs.push_back({request.constants.empty() ? nullptr : &extensions.back(), count(request.devices),
                     request.devices.data(), count(request.options), array(request.options),
                     count(request.policies), array(request.policies), count(request.files),
                     request.files.data(), count(own), own.data(), request.flags});
  }
  return step(program, descs.size(), descs.data());
}

cp_result_t build(cp_program_handle_t program, const Request& request) {
  return submit(cpProgramBuild, program, {request});
}

Program built(cp_image_handle_t image, const Request& request, Where where) {
  Program program = make_program({image});
  ok(build(program, request), where);
  return program;
}

Program built(const std::string& code, const Request& request, Where where) {
  return built(source_image(code), request, where);
}

cp_program_handle_t basic_program() {
  if (!basic) basic = built(basic_image());
  return basic;
}

cp_program_handle_t shared_program(const std::string& code) {
  Program& program = programs_by_source[code];
  if (!program) program = built(code);
  return program;
}

void release_programs() {
  basic.reset();
  programs_by_source.clear();
}

Kernel get_kernel(cp_program_handle_t program, const std::string& name, Where where) {
  Kernel kernel;
  ok(cpProgramGetKernel(program, name.c_str(), kernel.out()), where);
  return kernel;
}

Kernel basic_kernel(const char* name) { return get_kernel(basic_program(), name); }

Kernel get_variant(cp_kernel_handle_t kernel, const char* name, Where where) {
  Kernel variant;
  ok(cpKernelGetVariant(kernel, name, variant.out()), where);
  return variant;
}

Variable get_variable(cp_program_handle_t program, const char* name, Where where) {
  Variable variable;
  ok(cpProgramGetVariable(program, name, variable.out()), where);
  return variable;
}

cp_variable_info_t variable_info(cp_variable_handle_t variable, cp_device_handle_t on) {
  cp_variable_info_t info{};
  ok(cpVariableGetInfo(variable, on, &info));
  return info;
}

uint32_t read_word(cp_variable_handle_t variable, size_t device_index, size_t offset) {
  uint32_t value = 0xDEAD;
  ok(cpEnqueueReadVariable(queue(device_index), &value, variable, offset, sizeof value));
  ok(cpQueueWait(queue(device_index)));
  return value;
}

void write_word(cp_variable_handle_t variable, uint32_t value, size_t device_index, size_t offset) {
  ok(cpEnqueueWriteVariable(queue(device_index), variable, offset, &value, sizeof value));
  ok(cpQueueWait(queue(device_index)));
}

cp_build_info_t build_info(cp_program_handle_t program, cp_device_handle_t on) {
  cp_build_info_t info{};
  ok(cpProgramGetBuildInfo(program, on, &info));
  return info;
}

Strings options_of(cp_program_handle_t program, cp_device_handle_t on) {
  const cp_build_info_t info = build_info(program, on);
  return {info.options, info.options + info.option_count};
}

std::string output(cp_program_handle_t program, cp_output_t which, cp_device_handle_t on, Where where) {
  const void* data = nullptr;
  size_t size = 0;
  ok(cpProgramGetOutput(program, on, which, &data, &size), where);
  const auto* bytes = static_cast<const char*>(data);
  REQUIRE(data != nullptr);
  CHECK(bytes[size] == '\0');
  return {bytes, size};
}

std::vector<cp_report_entry_t> report(cp_program_handle_t program, cp_device_handle_t on) {
  return listed(cpProgramListReport, program, on);
}

std::vector<PolicyFlag> all_policy_flags(cp_device_handle_t of) {
  cp_access_flags_t loads = 0;
  cp_access_flags_t stores = 0;
  must(cpDeviceGetPolicies(of, CP_POLICY_SITE_OPERAND, &loads, &stores));
  std::vector<PolicyFlag> all;
  for (const cp_access_kind_t side : {CP_ACCESS_KIND_LOAD, CP_ACCESS_KIND_STORE}) {
    const bool load = side == CP_ACCESS_KIND_LOAD;
    for (cp_access_flags_t flag = 1; !enum_name("cp_access_flags_t", flag).empty(); flag <<= 1) {
      if (flag == CP_ACCESS_KEEP_SHARE) continue;  // It needs a percentage, and has a test of its own.
      if (flag == CP_ACCESS_BEST_EFFORT || (load && flag == CP_ACCESS_WRITE_THROUGH)) continue;
      all.push_back({table::row(side, flag), side, flag, ((load ? loads : stores) & flag) != 0});
    }
  }
  return all;
}

std::string some_flag(cp_access_kind_t side) {
  std::string found;
  for (const PolicyFlag& flag : all_policy_flags()) {
    if (flag.side != side || !flag.advertised) continue;
    if (flag.flag == CP_ACCESS_STREAM) return flag.name;
    found = flag.name;
  }
  return found;
}

Need policies() {
  if (!has(CP_FEATURE_OPERAND_POLICIES)) return CP_FEATURE_OPERAND_POLICIES;
  if (some_flag(CP_ACCESS_KIND_LOAD).empty() || some_flag(CP_ACCESS_KIND_STORE).empty()) {
    return {false, "a policy for loads and one for stores"};
  }
  return builds(CP_FORMAT_SOURCE) ? CP_FEATURE_OPERAND_POLICIES : source();
}

}  // namespace conformance
