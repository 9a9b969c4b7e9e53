// A graph is a regular command list, which a command queue runs while the libcp queue's own list waits.
#include <algorithm>
#include <map>

#include "level_zero/module.hpp"
#include "level_zero/queue.hpp"
#include "level_zero/transfer.hpp"
#include "runtime/queue/recorder.hpp"

namespace cp::level_zero {
namespace {

// One recording of a graph's commands, between a wait for `start_` and a signal of `end_`.
class Recording final : public List, public std::enable_shared_from_this<Recording> {
 public:
  explicit Recording(Runtime& runtime) : start_(runtime.events(), false), end_(runtime.events(), false) {
    const Device& device = runtime.device();
    const ze_command_list_desc_t list{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                      .commandQueueGroupOrdinal = device.facts().queue_group};
    check(ze.CommandListCreate(runtime.context(), device.handle(), &list, &handle_),
          "creating a graph's command list");
    owned_.reset(handle_);
    const ze_command_queue_desc_t desc = device.queue_desc();
    ze_command_queue_handle_t queue = nullptr;
    check(ze.CommandQueueCreate(runtime.context(), device.handle(), &desc, &queue),
          "creating a graph's command queue");
    queue_.reset(queue);
    check(wait_on(start_.handle())(handle_), "beginning a graph");
  }

  ~Recording() override { finish(); }

  void finish() noexcept {
    if (used_) log_failure(ze.CommandQueueSynchronize(queue_.get(), UINT64_MAX), "waiting for a graph");
  }

  void close() {
    check(barrier(end_.handle())(handle_), "ending a graph");
    check(ze.CommandListClose(handle_), "closing a graph's command list");
  }

  void append(std::string_view what, const Command& command, const Needs& needs) override {
    check(command(handle_), what);
    check(barrier(nullptr)(handle_), "ordering commands");
    if (needs.object) objects_.push_back(needs.object);
  }

  void wait() override { runtime::refuse_capture("a transfer that the host carries out"); }

  bool is_idle() const { return !used_ || (passed_ && passed_->is_done()); }

  // It is idle. If a call here fails, it never is again.
  void run(CommandList& on) {
    passed_.reset();
    if (std::exchange(used_, true)) {
      // The device leaves the list a moment after its last signal.
      check(ze.CommandQueueSynchronize(queue_.get(), UINT64_MAX), "waiting for a graph");
      for (const Signal* signal : {&start_, &end_})
        check(ze.EventHostReset(signal->handle()), "resetting an event");
    }
    const auto execute = [this](ze_command_list_handle_t /*waiting*/) {
      return ze.CommandQueueExecuteCommandLists(queue_.get(), 1, &handle_, nullptr);
    };
    passed_ = on.hand_over(start_, execute, end_, shared_from_this());
  }

 private:
  std::vector<std::shared_ptr<const void>> objects_;
  Signal start_;
  Signal end_;
  Owned<ze_command_list_handle_t, &Api::CommandListDestroy> owned_;
  Owned<ze_command_queue_handle_t, &Api::CommandQueueDestroy> queue_;
  bool used_ = false;
  std::shared_ptr<Signal> passed_;  // The last queue that ran it has seen `end_`.
};

class Recorder final : public runtime::Recorder {
 public:
  Recorder(runtime::Context& context, uint32_t index, Runtime& runtime, Recording& recording)
      : runtime::Recorder(context, index),
        recording_(recording),
        transfers_(runtime, context.memory(), recording) {}

  void launch(runtime::Function& function, const cp_launch_desc_t& desc) override {
    if (desc.flags & CP_LAUNCH_COOPERATIVE) runtime::refuse_capture("a cooperative launch");
    static_cast<Function&>(function).launch(recording_, desc);
  }
  void copy(const runtime::Rows& to, const runtime::Rows& from) override { transfers_.copy(to, from); }
  void fill(const runtime::Rows& to, std::string_view pattern) override { transfers_.fill(to, pattern); }

 private:
  Recording& recording_;
  Transfers transfers_;
};

// A list and its events serve one launch at a time, so launches in flight have a recording each.
class Graph final : public runtime::NativeGraph {
 public:
  Graph(runtime::Context& context, uint32_t index, Runtime& runtime)
      : context_(context), index_(index), runtime_(runtime) {}

  void capture(const std::function<void(runtime::Queue&)>& replay) override {
    replay_ = replay;
    recordings_.clear();
    record();
  }

  void launch(runtime::Queue& queue) override {
    constexpr size_t most_recordings = 8;
    const auto idle = std::ranges::find_if(recordings_, &Recording::is_idle);
    // A host that is so far ahead of the device has time to spare, and to wait instead could deadlock.
    if (idle == recordings_.end() && recordings_.size() == most_recordings) return replay_(queue);
    const std::shared_ptr<Recording> chosen = idle == recordings_.end() ? record() : *idle;
    try {
      chosen->run(commands_of(queue));
    } catch (...) {
      chosen->finish();  // The queue may not be waiting for it.
      std::erase(recordings_, chosen);
      throw;
    }
  }

 private:
  std::shared_ptr<Recording> record() {
    const auto recording = std::make_shared<Recording>(runtime_);
    Recorder recorder(context_, index_, runtime_, *recording);
    replay_(recorder);
    recording->close();
    return recordings_.emplace_back(recording);
  }

  runtime::Context& context_;
  uint32_t index_;
  Runtime& runtime_;
  std::function<void(runtime::Queue&)> replay_;
  std::vector<std::shared_ptr<Recording>> recordings_;
};

}  // namespace

std::unique_ptr<runtime::NativeGraph> Runtime::create_graph(runtime::Context& context, uint32_t index) {
  return std::make_unique<Graph>(context, index, *this);
}

}  // namespace cp::level_zero
