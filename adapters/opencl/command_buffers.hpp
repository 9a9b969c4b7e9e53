// cl_khr_command_buffer. It is provisional, and each release of OpenCL's headers declares another revision,
// so these are libcp's own declarations of those from 0.9.5 to 0.9.7.
#pragma once

#include <optional>

#include "opencl/driver.hpp"

namespace cp::opencl {

struct CommandBuffers {
  struct Buffer;
  using Property = cl_ulong;
  using Point = cl_uint;

  // Lets a buffer be enqueued while it runs.
  static constexpr Property simultaneous_use[] = {0x1293, 1, 0};

  // Empty unless the device has one of those revisions, and simultaneous use.
  static std::optional<CommandBuffers> of(cl_device_id device);

  Buffer* (*create)(cl_uint, const cl_command_queue*, const Property*, cl_int*);
  cl_int (*finalize)(Buffer*);
  cl_int (*release)(Buffer*);
  cl_int (*enqueue)(cl_uint, cl_command_queue*, Buffer*, cl_uint, const cl_event*, cl_event*);

  // The last four parameters are what the command waits for, its own point, and a handle to change it by.
  cl_int (*launch)(Buffer*, cl_command_queue, const Property*, cl_kernel, cl_uint dimensions,
                   const size_t* offset, const size_t* threads, const size_t* block, cl_uint, const Point*,
                   Point*, void*);
  cl_int (*copy)(Buffer*, cl_command_queue, const Property*, void* to, const void* from, size_t size, cl_uint,
                 const Point*, Point*, void*);
  cl_int (*fill)(Buffer*, cl_command_queue, const Property*, void* to, const void* pattern,
                 size_t pattern_size, size_t size, cl_uint, const Point*, Point*, void*);
};

}  // namespace cp::opencl
