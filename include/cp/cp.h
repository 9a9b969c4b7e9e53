#pragma once
#include <stddef.h>
#include <stdint.h>
typedef enum cp_result_t {
  CP_RESULT_SUCCESS = 0,
  CP_RESULT_ERROR_UNSUPPORTED = 1,       /* the backend or target cannot do it */
  CP_RESULT_ERROR_INVALID_ARGUMENT = 2,
  CP_RESULT_ERROR_NOT_FOUND = 4,         /* no such kernel, operand or variable */
  CP_RESULT_ERROR_INVALID_IMAGE = 8,     /* malformed code, or code for another architecture */
  CP_RESULT_ERROR_BUILD_FAILED = 9,      /* compiler or linker error */
  CP_RESULT_ERROR_INVALID_POLICY = 11,   /* syntax; names no such kernel or operand; reaches no access */
  CP_RESULT_ERROR_POLICY_REFUSED = 12,   /* the kernel's own code cannot carry the policy */
  CP_RESULT_ERROR_UNAVAILABLE = 7,       /* a driver, compiler or tool is missing */
  CP_RESULT_ERROR_DEVICE_FAULT = 14,
  CP_RESULT_ERROR_SYSTEM = 16,           /* a file or process operation failed */
  CP_RESULT_ERROR_OUT_OF_MEMORY = 5,
  CP_RESULT_ERROR_INTERNAL = 18
} cp_result_t;
typedef uint32_t cp_access_flags_t;
enum {
  CP_ACCESS_CACHED = 1, CP_ACCESS_STREAM = 2, CP_ACCESS_KEEP = 4, CP_ACCESS_BYPASS_L1 = 8, CP_ACCESS_BYPASS_L2 = 16,
  CP_ACCESS_WRITE_THROUGH = 32, CP_ACCESS_VOLATILE = 64, CP_ACCESS_BEST_EFFORT = 128
};
typedef enum cp_access_kind_t { CP_ACCESS_KIND_LOAD = 0, CP_ACCESS_KIND_STORE = 1, CP_ACCESS_KIND_ATOMIC = 2 } cp_access_kind_t;
typedef enum cp_outcome_t {
  CP_OUTCOME_APPLIED = 0, CP_OUTCOME_APPROXIMATED = 1, CP_OUTCOME_PRESERVED = 2, CP_OUTCOME_AMBIGUOUS = 3,
  CP_OUTCOME_UNTRACEABLE = 4, CP_OUTCOME_UNSUPPORTED = 5
} cp_outcome_t;
typedef enum cp_format_t {
  CP_FORMAT_AUTO = 0, CP_FORMAT_SOURCE = 1, CP_FORMAT_PTX = 2, CP_FORMAT_LLVM_IR = 3, CP_FORMAT_SPIRV = 4,
  CP_FORMAT_OPENCL_C = 5, CP_FORMAT_BINARY = 6, CP_FORMAT_BUNDLE = 7
} cp_format_t;
