/* Most programs include this only for the runtime API or the version. The driver API, cuInit and the rest, is
 * not provided. */
#ifndef __CP_CUDA_H
#define __CP_CUDA_H

#include <stdint.h>

#include "cuda_runtime_api.h"

#define CUDA_VERSION CUDART_VERSION

#endif
