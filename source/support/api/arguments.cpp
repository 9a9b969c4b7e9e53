#include "support/api/arguments.hpp"

#include "support/api/names.hpp"
#include "support/error.hpp"

namespace cp::checks {

void null_argument(const char* name) { fail(CP_RESULT_ERROR_INVALID_ARGUMENT, name, " is NULL"); }
void null_argument(const char* name, size_t index) { null_argument(cat(name, '[', index, ']').c_str()); }
void null_handle(const char* name) { fail(CP_RESULT_ERROR_INVALID_HANDLE, name, " is NULL"); }
void null_handle(const char* name, size_t index) { null_handle(cat(name, '[', index, ']').c_str()); }
void foreign_handle(const char* name) {
  fail(CP_RESULT_ERROR_INVALID_HANDLE, name, " belongs to another adapter");
}

void unknown_value(const char* name, const char* type, uint32_t value) {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, name, " is ", value, ", which is no value of ", type);
}

void unknown_flags(const char* name, uint32_t flags) {
  fail(CP_RESULT_ERROR_UNSUPPORTED, name, " has the flags ", hex(flags),
       ", which this version does not know");
}

void unknown_extension(const char* descriptor, uint32_t type) {
  const char* name = enum_name("cp_extension_type_t", type);
  fail(CP_RESULT_ERROR_UNSUPPORTED, descriptor, " does not take the extension ", name ? name : cat(type));
}

Features features_of_arguments(const cp_launch_desc_t& desc) {
  for (uint32_t i = 0; desc.argument_sizes && i < desc.argument_count; ++i) {
    if (!desc.arguments[i]) return bit(CP_FEATURE_LOCAL_ARGUMENTS);
  }
  return 0;
}

void require_once(uint64_t& seen, uint32_t type, const char* descriptor) {
  const uint64_t mask = uint64_t{1} << type;
  if (seen & mask) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, descriptor, " has ", enum_name("cp_extension_type_t", type),
         " twice");
  }
  seen |= mask;
}

}  // namespace cp::checks
