// Images, builds and what they give.
#pragma once

#include "harness/data.hpp"

namespace conformance {

// Takes the basic kernels from this file instead of building their source.
void use_binary(const std::string& path);
std::string_view basic_source();
Image basic_image();

// `code` follows an #include of <cp/kernel.h>.
Image source_image(const std::string& code, const char* name = "test.cu");
Image make_image(std::string_view bytes, cp_format_t format = CP_FORMAT_AUTO, const char* name = nullptr);

cp_result_t register_variable(cp_image_handle_t image, const char* name, cp_variable_kind_t kind,
                              void* address, size_t size, const void* initial_value = nullptr);

Program make_program(const std::vector<cp_image_handle_t>& images, cp_context_handle_t owner = context());

// A cp_build_desc_t that owns its arrays.
struct Request {
  struct Variant {
    std::string name;
    Strings policies;
  };
  Devices devices;
  Strings options;
  Strings policies;
  std::vector<cp_policy_file_t> files;
  std::vector<Variant> variants;
  cp_build_flags_t flags = 0;
  std::vector<cp_constant_t> constants;
};

// `step` is cpProgramBuild, cpProgramCompile or cpProgramLink.
cp_result_t submit(decltype(&cpProgramBuild) step, cp_program_handle_t program,
                   const std::vector<Request>& requests = {});
cp_result_t build(cp_program_handle_t program, const Request& request = {});

Program built(cp_image_handle_t image, const Request& request = {}, Where where = Where::current());
Program built(const std::string& code, const Request& request = {}, Where where = Where::current());

// Built once for all devices, and shared by tests that change nothing in them.
cp_program_handle_t basic_program();
cp_program_handle_t shared_program(const std::string& code);
void release_programs();

Kernel get_kernel(cp_program_handle_t program, const std::string& name, Where where = Where::current());
Kernel basic_kernel(const char* name = "add");
Kernel get_variant(cp_kernel_handle_t kernel, const char* name, Where where = Where::current());
Variable get_variable(cp_program_handle_t program, const char* name, Where where = Where::current());

cp_variable_info_t variable_info(cp_variable_handle_t variable, cp_device_handle_t on = device());
uint32_t read_word(cp_variable_handle_t variable, size_t device_index = 0, size_t offset = 0);
void write_word(cp_variable_handle_t variable, uint32_t value, size_t device_index = 0, size_t offset = 0);

cp_build_info_t build_info(cp_program_handle_t program, cp_device_handle_t on = device());
Strings options_of(cp_program_handle_t program, cp_device_handle_t on = device());
std::string output(cp_program_handle_t program, cp_output_t which, cp_device_handle_t on = device(),
                   Where where = Where::current());
std::vector<cp_report_entry_t> report(cp_program_handle_t program, cp_device_handle_t on = device());

// One flag for one side of an operand.
struct PolicyFlag {
  std::string name;  // As a policy writes it: "load.stream".
  cp_access_kind_t side;
  cp_access_flags_t flag;
  bool advertised;
};
std::vector<PolicyFlag> all_policy_flags(cp_device_handle_t of = device());

// The name of an advertised flag for this side; `stream` where the device has it.
std::string some_flag(cp_access_kind_t side);
Need policies();

}  // namespace conformance
