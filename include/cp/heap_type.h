/* A symmetric heap as kernels see it. Host code and device code both include this. */
#ifndef CP_HEAP_TYPE_H
#define CP_HEAP_TYPE_H

#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#include <stdint.h>
#endif

/* Kernels take it by value. */
typedef struct cp_heap_t {
  uint64_t bases[16]; /* Where each rank's heap is mapped in this process. */
  uint32_t rank;      /* The caller's own. */
  uint32_t size;      /* The number of ranks. */
} cp_heap_t;

#endif
