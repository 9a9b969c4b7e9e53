// What cp-compile uses of comgr 2 and 3 and of hiprtc, so that building needs no ROCm.
// test/hip/headers.cpp holds these declarations to AMD's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cp::rocm {

struct Handle {
  uint64_t value;
};

// X(member, symbol, parameters...). Each returns zero on success.
// clang-format off
#define CP_COMGR_FUNCTIONS(X) \
  X(create_data, amd_comgr_create_data, int kind, Handle*) \
  X(set_data, amd_comgr_set_data, Handle, size_t, const char*) \
  X(name_data, amd_comgr_set_data_name, Handle, const char*) \
  X(get_data, amd_comgr_get_data, Handle, size_t*, char*) \
  X(create_set, amd_comgr_create_data_set, Handle*) \
  X(add_to_set, amd_comgr_data_set_add, Handle set, Handle data) \
  X(count_in_set, amd_comgr_action_data_count, Handle, int kind, size_t*) \
  X(get_from_set, amd_comgr_action_data_get_data, Handle, int kind, size_t index, Handle*) \
  X(create_settings, amd_comgr_create_action_info, Handle*) \
  X(set_isa, amd_comgr_action_info_set_isa_name, Handle, const char*) \
  X(set_language, amd_comgr_action_info_set_language, Handle, int) \
  X(set_options, amd_comgr_action_info_set_option_list, Handle, const char**, size_t) \
  X(set_logging, amd_comgr_action_info_set_logging, Handle, bool) \
  X(act, amd_comgr_do_action, int action, Handle settings, Handle input, Handle output) \
  X(create_disassembler, amd_comgr_create_disassembly_info, const char* isa, \
    uint64_t (*read)(uint64_t, char*, uint64_t, void*), void (*print)(const char*, void*), \
    void (*annotate)(uint64_t, void*), Handle*) \
  X(disassemble, amd_comgr_disassemble_instruction, Handle, uint64_t address, void*, uint64_t* size) \
  X(create_symbolizer, amd_comgr_create_symbolizer_info, Handle data, void (*print)(const char*, void*), Handle*) \
  X(symbolize, amd_comgr_symbolize, Handle, uint64_t address, bool is_code, void*)

#define CP_HIPRTC_FUNCTIONS(X) \
  X(create, hiprtcCreateProgram, void**, const char* source, const char* name, int, const char** headers, \
    const char** names) \
  X(compile, hiprtcCompileProgram, void*, int, const char** options) \
  X(log_size, hiprtcGetProgramLogSize, void*, size_t*) \
  X(log, hiprtcGetProgramLog, void*, char*) \
  X(bitcode_size, hiprtcGetBitcodeSize, void*, size_t*) \
  X(bitcode, hiprtcGetBitcode, void*, char*)
// clang-format on

#define CP_ROCM_MEMBER(member, symbol, ...) int (*member)(__VA_ARGS__);  // NOLINT(bugprone-macro-parentheses)
#define CP_ROCM_BIND(member, symbol, ...) library.bind(api_.member, #symbol);

struct ComgrApi {
  CP_COMGR_FUNCTIONS(CP_ROCM_MEMBER)
  void (*version)(size_t* major, size_t* minor);
};

struct HiprtcApi {
  CP_HIPRTC_FUNCTIONS(CP_ROCM_MEMBER)
};

enum DataKind { source_data = 1, log_data = 5, bitcode_data = 6, relocatable_data = 7, executable_data = 8 };

// comgr 3, which came with ROCm 6.4, numbers them anew.
struct Actions {
  int link_bitcode;
  int to_relocatable;
  int to_assembly;
  int to_executable;
  int add_libraries;
  int ir_language;  // Not an action, but what add_libraries is told that its input is.
};

constexpr Actions actions_of(size_t major) {
  return major < 3 ? Actions{4, 6, 7, 9, 15, 5} : Actions{3, 4, 5, 7, 12, 4};
}

}  // namespace cp::rocm
