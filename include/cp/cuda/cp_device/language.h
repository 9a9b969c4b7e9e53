// The device side of CUDA and HIP, which is the same on every target. primitives.h says what a target
// provides.
#pragma once
#pragma clang system_header

// clang-format off: each part uses those above it.
#include <cp_device/primitives.h>
#if defined(__CP_HOST__)
#include <cp_device/targets/host.h>
#elif defined(__CP_NVIDIA__)
#include <cp_device/targets/nvidia.h>
#elif defined(__CP_AMD__)
#include <cp_device/targets/amd.h>
#elif defined(__CP_SPIRV__)
#include <cp_device/targets/spirv.h>
#else
#include <cp_device/targets/none.h>
#endif
#include <cp_device/threads.h>
#include <cp_device/atomics.h>
#include <cp_device/ordered_atomics.h>
#include <cp_device/memory.h>
#include <cp_device/integers.h>
#include <cp_device/math.h>
#include <cp_device/standard_library.h>
#include <cp_device/special_math.h>
#include <cp_device/intrinsics.h>
#include <cp_device/rounding.h>
#ifndef __CP_BARE__
#include <cp_device/rare_math.h>
#endif
#include <cp_device/warp.h>
#include <cp_library/simd.h>
#ifdef __CP_LANGUAGE_HIP__
#include <cp_library/vector_operators.h>
#endif
#include <cp_device/textures.h>
// clang-format on
