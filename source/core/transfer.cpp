#include "core/queue.hpp"
#include "generated/core_api.hpp"

namespace cp::core {

void api::enqueue_copy_with_policy(Queue& queue, void* destination, const void* source, size_t size,
                                   cp_access_flags_t loads, cp_access_flags_t stores) {
  if (loads | stores) not_implemented("transfers with policies");
  enqueue_copy(queue, destination, source, size);
}

void api::enqueue_fill_with_policy(Queue& queue, void* destination, const void* pattern, size_t pattern_size,
                                   size_t size, cp_access_flags_t stores) {
  if (stores) not_implemented("transfers with policies");
  enqueue_fill(queue, destination, pattern, pattern_size, size);
}

void api::context_build_transfers(Context&, Device&, cp_access_flags_t, cp_access_flags_t, cp_program_handle_t&) {
  not_implemented("transfers with policies");
}

}  // namespace cp::core
