/* The macros that the declarations of calls use. end.h removes them. */
#define __CP_CALL __attribute__((__visibility__("default"))) __CP(Error_t)
#define __CP_NEW_NODE \
  __CP(GraphNode_t) * __node, __CP(Graph_t) __graph, const __CP(GraphNode_t) * __after, size_t __after_count

#ifdef __cplusplus
#define __CP_OR(__default) = __default
#else
#define __CP_OR(__default)
#endif

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
#define __CP_PTDS(__name) __asm__("cuda" #__name "_ptds")
#define __CP_PTSZ(__name) __asm__("cuda" #__name "_ptsz")
#else
#define __CP_PTDS(__name)
#define __CP_PTSZ(__name)
#endif
