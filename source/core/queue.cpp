#include "core/queue.hpp"

#include "core/program.hpp"
#include "core/staging.hpp"
#include "generated/core_api.hpp"

namespace cp::core {

Queue::Queue(Context& context, uint32_t index) : OnDevice(context, index) {}

Queue::~Queue() {
  finish("freeing a queue's memory", [&] { context().memory().finish_frees(*this); });
}

Staging& Queue::staging() {
  const std::scoped_lock lock(mutex_);
  if (!staging_) staging_ = std::make_unique<Staging>(*this);
  return *staging_;
}

void Queue::refuse_recording() {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT,
       "the queue is recording a graph, which this call cannot be a part of");
}

void Queue::begin_recording() {
  if (recording_.exchange(true)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the queue is already recording");
}

std::vector<Command> Queue::end_recording() {
  const std::scoped_lock lock(mutex_);
  if (!recording_.exchange(false)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the queue is not recording");
  return std::exchange(recorded_, {});
}

void Queue::submit(Command command) {
  {
    const std::scoped_lock lock(mutex_);
    if (recording()) return recorded_.push_back(std::move(command));
  }
  command.enqueue(*this);
}

void copy_variable(Queue& queue, void* destination, const void* source, size_t size, Program& owner) {
  api::enqueue_copy(queue, destination, source, size);
  queue.submit({.enqueue = [held = Ref(owner)](Queue& on) { on.hold(*held); }, .is_counted = false});
}

void api::queue_create(Context& context, const cp_queue_desc_t* desc, cp_queue_handle_t& queue) {
  const uint32_t index =
      context.index_of(unwrap_optional<Device>(desc ? desc->device : nullptr, "desc->device"));
  queue = handle_of(context.runtime(index)->create_queue(context, index));
}

void api::queue_import_native(Context& context, Device& device, void* native, cp_queue_handle_t& queue) {
  const uint32_t index = context.index_of(&device);
  queue = handle_of(context.runtime(index)->import_queue(context, index, native));
}

void api::queue_wait(Queue& queue) {
  queue.require_running();
  queue.wait();
}

void api::queue_is_done(Queue& queue, bool& done) {
  queue.require_running();
  done = queue.is_done();
}

void api::queue_get_native(Queue& queue, void*& native) { native = queue.native(); }

void api::enqueue_prefetch(Queue& queue, const void* pointer, size_t size, Device* location) {
  queue.context().index_of(location);
  if (size == 0) return;
  queue.context().memory().require_managed(pointer, size);
  queue.submit({.enqueue = [=](Queue& on) { on.prefetch(pointer, size, location); }, .capturable = false});
}

void api::enqueue_host_function(Queue& queue, cp_host_function_t function, void* data) {
  if (!queue.recording()) return queue.call(function, data);
  queue.submit({.enqueue = [=](Queue& on) { on.call(function, data); }});
}

}  // namespace cp::core
