// The first OpenCL device, for tests of one kernel at a time.
#pragma once

#include "catch.hpp"
#include "failure.hpp"

using Words = std::vector<uint32_t>;

struct Rig {
  cp::Device device = cp::Device::best();
  cp::Context context{device};
  cp::Queue queue{context};

  cp::Program build(const std::vector<cp::Image>& images,
                    const std::vector<std::string>& options = {}) const {
    const cp::Program program(context, images);
    program.build({.options = options});
    return program;
  }

  // What a kernel writes to its first parameter.
  template <class... Arguments>
  Words run(const cp::Kernel& kernel, size_t count, const cp::LaunchShape& shape,
            const Arguments&... arguments) const {
    const cp::Buffer<uint32_t> out(context, count);
    queue.write(out, Words(count));
    queue.wait();
    queue.launch(kernel, shape, out, arguments...);
    return queue.read(out);
  }
};

inline cp::Image opencl_c(std::string_view code, const std::string& name = "test.cl") {
  return cp::Image::from_code(code, name);
}

inline cp::Image source(const std::string& code) {
  return cp::Image::from_code("#include <cp/kernel.h>\n" + code, "test.cu");
}
