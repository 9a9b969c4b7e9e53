// Stands in for the C library's header, whose assert would end the process.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
__attribute__((host, noreturn)) void __cp_fault(const char*, const char*, unsigned);
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : __cp_fault("assertion failed: " #__VA_ARGS__, __FILE__, __LINE__))
#endif
