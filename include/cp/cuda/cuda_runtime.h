/* CUDA's language and runtime API. cpcc includes this before every .cu file. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include <cp_device/keywords.h>
#include "vector_types.h"
#ifdef __CP_KERNELS__
#include <cp_device/language.h>
#endif
#ifndef __CP_BARE__
#include "cuda_runtime_api.h"
#endif

#endif
