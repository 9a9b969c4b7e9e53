// The same job through <cp/cp.hpp>. A failure throws cp::Exception.
#include <cp/cp.hpp>
#include <iostream>

constexpr const char* kSource = R"(#include <cp/kernel.h>
CP_VARIABLE uint32_t bias;
CP_KERNEL void square(const CP_GLOBAL uint32_t* in, CP_GLOBAL uint32_t* out) {
  out[cp_global_id(0)] = in[cp_global_id(0)] * in[cp_global_id(0)] + bias;
})";

int main() try {
  const cp::Device device = cp::Device::best();
  const cp::Context context(device);
  const cp::Program program(context, cp::Image::from_code(kSource, "square.cu"));
  program.build({.devices = {device}, .policies = {"square:0=stream"}});
  std::cout << program.output(device, CP_OUTPUT_REPORT);

  const cp::Buffer<uint32_t> in(context, 4096);
  const cp::Buffer<uint32_t> out(context, 4096);
  const cp::Queue queue(context);
  queue.fill(in, 7);
  queue.write(program.variable("bias"), uint32_t{42});
  queue.launch(program.kernel("square"), {16, 256}, in, out);
  return queue.read(out) == std::vector<uint32_t>(4096, 7 * 7 + 42) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "main_job: " << error.what() << '\n';
  return 1;
}
