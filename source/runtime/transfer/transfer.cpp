// The API's copies and fills: what they check before a Route does the work.
#include <algorithm>
#include <cstring>

#include "generated/runtime_api.hpp"
#include "runtime/memory/ranges.hpp"
#include "runtime/transfer/route.hpp"

namespace cp::runtime {
namespace {

size_t extent_of(const Rows& rows) { return (rows.height - 1) * rows.pitch + rows.width; }

// Checks one side of a transfer against its pitch and its allocation. Width and height must not be zero.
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

// Whether two sets of rows share a byte. They may interleave without that, as two columns of a matrix do.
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
void submit(Queue& queue, const Route& route, std::initializer_list<const void*> memory, Work work) {
  if (!queue.recording()) return queue.enqueue([&] { work(queue); });
  const auto is_pageable = [&](const void* pointer) {
    return queue.context().memory().describe(pointer).kind == CP_MEMORY_KIND_PAGEABLE;
  };
  queue.submit({.enqueue = std::move(work),
                .capturable = route.stays_on(queue) && std::ranges::none_of(memory, is_pageable)});
}

// A transfer of no bytes still refuses a policy that the device lacks.
void check_only(Queue& queue, const policy::Policy& policy) {
  if (asks(policy)) queue.context().transfer_builds().get(queue.index(), policy);
}

void copy(Queue& queue, const cp_copy_2d_desc_t& desc, const policy::Policy& policy) {
  require_outside_host_function();
  if (desc.width == 0 || desc.height == 0) return check_only(queue, policy);
  Rows to =
      checked_rows(queue, desc.destination, desc.destination_pitch, desc.width, desc.height, "destination");
  Rows from = checked_rows(queue, desc.source, desc.source_pitch, desc.width, desc.height, "source");
  if (overlap(to, from)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the source and the destination overlap");
  if (to.pitch == to.width && from.pitch == from.width) {
    to = as_one_row(to);
    from = as_one_row(from);
  }
  const Route route = Route::of_copy(queue, to, from, policy);
  submit(queue, route, {to.start, from.start}, [=](Queue& on) { route.copy(on, to, from); });
}

std::string_view shortest_period(std::string_view pattern) {
  size_t period = 1;
  while (pattern.size() % period || pattern.substr(period) != pattern.substr(0, pattern.size() - period))
    ++period;
  return pattern.substr(0, period);
}

void fill(Queue& queue, const cp_fill_2d_desc_t& desc, cp_access_flags_t stores) {
  require_outside_host_function();
  if (desc.pattern_size == 0 || desc.pattern_size > longest_pattern) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "pattern_size is ", desc.pattern_size, "; a pattern has 1 to ",
         longest_pattern, " bytes");
  }
  if (desc.width % desc.pattern_size) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, desc.width, " bytes are not a multiple of the pattern's ",
         desc.pattern_size);
  }
  if (desc.width == 0 || desc.height == 0) return check_only(queue, {.store = stores});
  Rows to = checked_rows(queue, desc.destination, desc.pitch, desc.width, desc.height, "destination");
  if (to.pitch == to.width) to = as_one_row(to);
  const Route route = Route::of_fill(queue, to, stores);
  submit(queue, route, {to.start},
         [=, pattern =
                 std::string(shortest_period({static_cast<const char*>(desc.pattern), desc.pattern_size}))](
             Queue& on) { route.fill(on, to, pattern); });
}

policy::Policy checked_policy(cp_access_flags_t loads, cp_access_flags_t stores) {
  const policy::Policy policy{loads, stores};
  policy::validate(policy);
  return policy;
}

}  // namespace

void fill_on_host(const Rows& destination, std::string_view pattern) {
  // Doubling stops at this size, so that the source stays in the first-level cache.
  constexpr size_t cached_bytes = 16384;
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

void api::enqueue_copy(Queue& queue, void* destination, const void* source, size_t size) {
  copy(queue, {.destination = destination, .source = source, .width = size, .height = 1}, {});
}

void api::enqueue_copy_with_policy(Queue& queue, void* destination, const void* source, size_t size,
                                   cp_access_flags_t loads, cp_access_flags_t stores) {
  copy(queue, {.destination = destination, .source = source, .width = size, .height = 1},
       checked_policy(loads, stores));
}

void api::enqueue_fill(Queue& queue, void* destination, const void* pattern, size_t pattern_size,
                       size_t size) {
  enqueue_fill_with_policy(queue, destination, pattern, pattern_size, size, 0);
}

void api::enqueue_fill_with_policy(Queue& queue, void* destination, const void* pattern, size_t pattern_size,
                                   size_t size, cp_access_flags_t stores) {
  fill(queue,
       {.destination = destination,
        .pattern = pattern,
        .pattern_size = pattern_size,
        .width = size,
        .height = 1},
       checked_policy(0, stores).store);
}

void api::enqueue_copy_2d(Queue& queue, const cp_copy_2d_desc_t& desc) { copy(queue, desc, {}); }
void api::enqueue_fill_2d(Queue& queue, const cp_fill_2d_desc_t& desc) { fill(queue, desc, 0); }

void api::context_build_transfers(Context& context, Device& device, cp_access_flags_t loads,
                                  cp_access_flags_t stores, cp_program_handle_t& program) {
  const TransferKernels& kernels =
      context.transfer_builds().get(context.index_of(&device), checked_policy(loads, stores));
  program = handle_of(Ref(kernels.program()).detach());
}

}  // namespace cp::runtime
