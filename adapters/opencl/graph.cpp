// A graph is a command buffer, where the driver has them.
#include "opencl/command_buffers.hpp"
#include "opencl/module.hpp"
#include "opencl/queue.hpp"
#include "runtime/queue/recorder.hpp"
#include "runtime/transfer/doubling.hpp"

namespace cp::opencl {
namespace {

// The driver keeps it, and its kernels, while it runs.
using Buffer = std::unique_ptr<CommandBuffers::Buffer, decltype(CommandBuffers::release)>;

class Recorder final : public runtime::Recorder {
 public:
  Recorder(runtime::Context& context, uint32_t index, const CommandBuffers& calls, const Buffer& buffer)
      : runtime::Recorder(context, index), calls_(calls), buffer_(buffer.get()) {}

  void launch(runtime::Function& function, const cp_launch_desc_t& desc) override {
    static_cast<Function&>(function).launch(desc, [&](cl_kernel kernel, const Function::Range& range) {
      return add(calls_.launch, kernel, 3, range.offset, range.threads, range.block);
    });
  }

  void copy(const runtime::Rows& to, const runtime::Rows& from) override {
    for (size_t y = 0; y < to.height; ++y)
      check(add(calls_.copy, to.row(y), from.row(y), to.width), "recording a copy");
  }

  // A pattern that the driver does not take is set piece by piece, and then doubled.
  void fill(const runtime::Rows& to, std::string_view pattern) override {
    if (context().memory().describe(to.start).kind == CP_MEMORY_KIND_REGISTERED)
      runtime::refuse_capture("a fill of registered memory");
    const auto copy_rows = [&](const runtime::Rows& into, const runtime::Rows& from) { copy(into, from); };
    size_t filled = 0;
    while (filled < pattern.size()) {
      const size_t piece = Heap::longest_pattern(to.start + filled, pattern.size() - filled);
      const size_t size = piece == pattern.size() ? to.width : piece;
      check(add(calls_.fill, to.start + filled, &pattern[filled], piece, size), "recording a fill");
      filled += size;
    }
    runtime::repeat_bytes(to.start, filled, to.width, copy_rows);
    runtime::repeat_first_row(to, copy_rows);
  }

 private:
  // Each command waits for the last, since not every revision has a buffer follow its queue's order.
  template <class Call, class... Arguments>
  cl_int add(Call call, Arguments... arguments) {
    // PoCL takes stack for each command at a launch, and time for each pair.
    constexpr size_t most_commands = 4096;
    if (count_ == most_commands) runtime::refuse_capture("more than 4096 commands");
    const CommandBuffers::Point before = last_;
    const bool follows = count_++ > 0;
    const cl_int status =
        call(buffer_, nullptr, nullptr, arguments..., follows, follows ? &before : nullptr, &last_, nullptr);
    if (status == CL_INVALID_OPERATION) runtime::refuse_capture("one of the commands (CL_INVALID_OPERATION)");
    return status;
  }

  const CommandBuffers& calls_;
  CommandBuffers::Buffer* buffer_;
  size_t count_ = 0;
  CommandBuffers::Point last_ = 0;
};

class Graph final : public runtime::NativeGraph {
 public:
  Graph(runtime::Context& context, uint32_t index, Runtime& runtime, const CommandBuffers& calls)
      : context_(context), index_(index), runtime_(runtime), calls_(calls), queue_(runtime.make_queue()) {}

  void capture(const std::function<void(runtime::Queue&)>& replay) override {
    replay_ = replay;
    record();
  }

  void launch(runtime::Queue& queue) override {
    // A recorded kernel may follow pointers into the allocations of that time, and only those.
    if (heap_seen_ != runtime_.heap().generation()) record();
    const auto enqueue = [&](cl_command_queue handle, cl_event* event) {
      check(calls_.enqueue(1, &handle, buffer_.get(), 0, nullptr, event), "launching a graph");
    };
    if (!issue_if_alike(queue, enqueue)) replay_(queue);
  }

 private:
  void record() {
    const uint64_t generation = runtime_.heap().generation();
    cl_command_queue queue = queue_.get();
    cl_int status = CL_SUCCESS;
    Buffer buffer(calls_.create(1, &queue, CommandBuffers::simultaneous_use, &status), calls_.release);
    check(status, "creating a command buffer");
    Recorder recorder(context_, index_, calls_, buffer);
    replay_(recorder);
    check(calls_.finalize(buffer.get()), "finalizing a command buffer");
    buffer_ = std::move(buffer);
    heap_seen_ = generation;
  }

  runtime::Context& context_;
  uint32_t index_;
  Runtime& runtime_;
  CommandBuffers calls_;
  Owned<cl_command_queue> queue_;  // Nothing runs on it. A buffer is made for a queue, and runs on any alike.
  std::function<void(runtime::Queue&)> replay_;
  Buffer buffer_{nullptr, nullptr};
  uint64_t heap_seen_ = 0;
};

}  // namespace

std::unique_ptr<runtime::NativeGraph> Runtime::create_graph(runtime::Context& context, uint32_t index) {
  const std::optional<CommandBuffers> calls = CommandBuffers::of(device_.id());
  return calls ? std::make_unique<Graph>(context, index, *this, *calls) : nullptr;
}

}  // namespace cp::opencl
