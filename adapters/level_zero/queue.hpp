// Queues are immediate command lists.
#pragma once

#include "level_zero/command_list.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::level_zero {

// The queue is one that a Runtime made or imported.
CommandList& commands_of(runtime::Queue& queue);

}  // namespace cp::level_zero
