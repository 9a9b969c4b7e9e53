#include "device_fault.hpp"

#include "failure.hpp"
#include "support/text.hpp"

namespace faults {

void require_lasting_fault(const std::function<void()>& lose, const std::string& text) {
  const cp::Context context(cp::Device::best());
  const char* source = lose ? "#include <cp/kernel.h>\nCP_KERNEL void k(int sound) {}"
                            : "__global__ void k(int sound) { assert(sound); }";
  const cp::Program program(context, cp::Image::from_code(source, "k.cu"));
  program.build();
  const cp::Kernel kernel = program.kernel("k");
  const cp::Buffer<int> buffer(context, 4);
  const cp::Queue queue(context);
  const cp::Queue other(context);
  queue.launch(kernel, {}, 1);
  const cp::Event event = queue.record();
  queue.wait();
  lose ? lose() : queue.launch(kernel, {}, 0);

  const std::vector<std::pair<const char*, std::function<void()>>> calls = {
      {"waiting", [&] { queue.wait(); }},
      {"waiting for another queue", [&] { other.wait(); }},
      {"polling", [&] { cp::detail::fetch<bool>(cpQueueIsDone, queue.get()); }},
      {"launching", [&] { queue.launch(kernel, {}, 1); }},
      {"filling", [&] { queue.fill(buffer, 1); }},
      {"reading", [&] { other.read(buffer); }},
      {"recording an event", [&] { queue.record().wait(); }}};
  for (int turn = 0; turn < 2; ++turn) {
    for (const auto& [name, call] : calls) {
      const Failure failure = failure_of(std::cref(call));
      if (failure.result != CP_RESULT_ERROR_DEVICE_FAULT || failure.message.find(text) == std::string::npos)
        throw std::runtime_error(cp::cat(name, " gave result ", int{failure.result}, ": ", failure.message));
    }
  }
}

}  // namespace faults
