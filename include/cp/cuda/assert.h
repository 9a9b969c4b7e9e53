/* The C library's assert, except in a pass that compiles kernels, where a failure must not end the process.
 */
#ifndef __CP_DEVICE_PASS__
#include_next <assert.h>
#else
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : __cp_fault("assertion failed: " #__VA_ARGS__, __FILE__, __LINE__))
#endif
#endif
