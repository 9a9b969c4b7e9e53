#include "core/queue.hpp"

#include <algorithm>
#include <cstring>

#include "core/program.hpp"
#include "core/ranges.hpp"
#include "generated/core_api.hpp"

namespace cp::core {
namespace {

constexpr size_t longest_pattern = 256;

size_t extent_of(const Rows& rows) { return (rows.height - 1) * rows.pitch + rows.width; }

// Width and height are not zero.
Rows checked_rows(Queue& queue, const void* start, size_t pitch, size_t width, size_t height,
                  const char* name) {
  if (!start) checks::null_argument(name);
  if (pitch && pitch < width) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ", name, "'s pitch ", pitch, " is less than the width ",
         width);
  }
  const Rows rows{static_cast<char*>(const_cast<void*>(start)), pitch && height > 1 ? pitch : width, width,
                  height};
  if (height > 1 && height - 1 > (SIZE_MAX - width) / rows.pitch) {
    fail(CP_RESULT_ERROR_OUT_OF_BOUNDS, name, " has ", height, " rows at a pitch of ", rows.pitch,
         ", more than all memory");
  }
  queue.context().memory().require_in_bounds(start, extent_of(rows), name);
  return rows;
}

// Rows may interleave, as two columns of one matrix do.
bool overlap(const Rows& a, const Rows& b) {
  const uintptr_t a_start = address_of(a.start);
  const uintptr_t b_start = address_of(b.start);
  if (a_start + extent_of(a) <= b_start || b_start + extent_of(b) <= a_start) return false;
  for (size_t i = 0, j = 0; i < a.height && j < b.height;) {
    const uintptr_t a_row = a_start + i * a.pitch;
    const uintptr_t b_row = b_start + j * b.pitch;
    if (a_row < b_row + b.width && b_row < a_row + a.width) return true;
    ++(a_row < b_row ? i : j);
  }
  return false;
}

Rows as_one_row(const Rows& rows) { return {rows.start, extent_of(rows), extent_of(rows), 1}; }

// Does `work(queue)` now, or records it. Only a recording allocates.
template <class Work>
void submit(Queue& queue, std::initializer_list<const void*> memory, Work work) {
  if (!queue.recording()) return work(queue);
  const auto is_pageable = [&](const void* pointer) {
    return queue.context().memory().describe(pointer).kind == CP_MEMORY_KIND_PAGEABLE;
  };
  queue.submit({.enqueue = std::move(work), .capturable = std::ranges::none_of(memory, is_pageable)});
}

void copy(Queue& queue, const cp_copy_2d_desc_t& desc) {
  if (desc.width == 0 || desc.height == 0) return;
  const Rows to =
      checked_rows(queue, desc.destination, desc.destination_pitch, desc.width, desc.height, "destination");
  const Rows from = checked_rows(queue, desc.source, desc.source_pitch, desc.width, desc.height, "source");
  if (overlap(to, from)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the source and the destination overlap");
  const bool dense = to.pitch == to.width && from.pitch == from.width;
  submit(queue, {to.start, from.start},
         [to = dense ? as_one_row(to) : to, from = dense ? as_one_row(from) : from](Queue& on) {
           on.copy(to, from);
         });
}

std::string_view shortest_period(std::string_view pattern) {
  size_t period = 1;
  while (pattern.size() % period || pattern.substr(period) != pattern.substr(0, pattern.size() - period))
    ++period;
  return pattern.substr(0, period);
}

void fill(Queue& queue, const cp_fill_2d_desc_t& desc) {
  if (desc.pattern_size == 0 || desc.pattern_size > longest_pattern) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "pattern_size is ", desc.pattern_size, "; a pattern has 1 to ",
         longest_pattern, " bytes");
  }
  if (desc.width % desc.pattern_size) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, desc.width, " bytes are not a multiple of the pattern's ",
         desc.pattern_size);
  }
  if (desc.width == 0 || desc.height == 0) return;
  const Rows to = checked_rows(queue, desc.destination, desc.pitch, desc.width, desc.height, "destination");
  submit(queue, {to.start},
         [to = to.pitch == to.width ? as_one_row(to) : to,
          pattern = std::string(shortest_period({static_cast<const char*>(desc.pattern),
                                                 desc.pattern_size}))](Queue& on) { on.fill(to, pattern); });
}

}  // namespace

Queue::~Queue() {
  finish("freeing a queue's memory", [&] { context().memory().finish_frees(*this); });
}

void Queue::refuse_recording() {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT,
       "the queue is recording a graph, which this call cannot be a part of");
}

void Queue::begin_recording() {
  if (recording_.exchange(true)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the queue is already recording");
}

std::vector<Command> Queue::end_recording() {
  const std::scoped_lock lock(recorded_mutex_);
  if (!recording_.exchange(false)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the queue is not recording");
  return std::exchange(recorded_, {});
}

void Queue::submit(Command command) {
  {
    const std::scoped_lock lock(recorded_mutex_);
    if (recording()) return recorded_.push_back(std::move(command));
  }
  command.enqueue(*this);
}

void copy_variable(Queue& queue, void* destination, const void* source, size_t size, Program& owner) {
  api::enqueue_copy(queue, destination, source, size);
  queue.submit({.enqueue = [held = Ref(owner)](Queue& on) { on.hold(*held); }, .is_counted = false});
}

void fill_on_host(const Rows& destination, std::string_view pattern) {
  constexpr size_t cached_bytes =
      16384;  // Doubling stops here, so that the source stays in the first-level cache.
  for (size_t y = 0; y < destination.height; ++y) {
    char* row = destination.row(y);
    if (pattern.size() == 1) {
      std::memset(row, pattern[0], destination.width);
      continue;
    }
    std::memcpy(row, pattern.data(), pattern.size());
    for (size_t done = pattern.size(), step = done; done < destination.width;) {
      const size_t count = std::min(step, destination.width - done);
      std::memcpy(row + done, row, count);
      done += count;
      if (step < cached_bytes) step = done;
    }
  }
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

void api::enqueue_copy(Queue& queue, void* destination, const void* source, size_t size) {
  copy(queue, {.destination = destination, .source = source, .width = size, .height = 1});
}

void api::enqueue_fill(Queue& queue, void* destination, const void* pattern, size_t pattern_size,
                       size_t size) {
  fill(queue, {.destination = destination,
               .pattern = pattern,
               .pattern_size = pattern_size,
               .width = size,
               .height = 1});
}

void api::enqueue_copy_2d(Queue& queue, const cp_copy_2d_desc_t& desc) { copy(queue, desc); }
void api::enqueue_fill_2d(Queue& queue, const cp_fill_2d_desc_t& desc) { fill(queue, desc); }

void api::enqueue_prefetch(Queue& queue, const void* pointer, size_t size, Device* location) {
  queue.context().index_of(location);
  if (size == 0) return;
  queue.context().memory().require_managed(pointer, size);
  queue.submit({.enqueue = [=](Queue& on) { on.prefetch(pointer, size, location); }, .capturable = false});
}

void api::enqueue_host_function(Queue& queue, cp_host_function_t function, void* data) {
  submit(queue, {}, [=](Queue& on) { on.call(function, data); });
}

}  // namespace cp::core
