// The structs that NVIDIA's driver takes for arrays and textures. test/runtime_api holds them to its header.
#pragma once

#include <cstddef>

namespace cp::runtime_api {

struct DriverFormat {
  unsigned format;
  unsigned channels;
};

// CUDA_ARRAY3D_DESCRIPTOR
struct DriverArray {
  size_t width;
  size_t height;
  size_t depth;
  DriverFormat format;
  unsigned flags;
};

// CUDA_MEMCPY3D
struct DriverCopy {
  enum Memory : unsigned { in_array = 3, anywhere = 4 };
  struct Side {
    size_t x_bytes;
    size_t y;
    size_t z;
    size_t level;
    Memory memory;
    void* on_host;
    void* address;
    void* array;
    void* reserved;
    size_t pitch;
    size_t height;
  };
  Side from;
  Side to;
  size_t width_bytes;
  size_t height;
  size_t depth;
};

// CUDA_RESOURCE_DESC. The kinds of resource use the first of these fields that they need.
struct DriverResource {
  unsigned type;
  void* array_or_address;
  DriverFormat format;
  size_t size_or_width;
  size_t height;
  size_t pitch;
  int reserved[22];
  unsigned flags;
};

// CUDA_TEXTURE_DESC
struct DriverTexture {
  enum Flag : unsigned {
    read_as_integer = 1,
    normalized = 2,
    srgb = 0x10,
    exact_trilinear = 0x20,
    seamless = 0x40
  };
  unsigned address_modes[3];
  unsigned filter_mode;
  unsigned flags;
  unsigned anisotropy;
  unsigned mipmap_filter_mode;
  float mipmap_levels[3];  // The bias, the least and the most.
  float border[4];
  int reserved[12];
};

}  // namespace cp::runtime_api
