// Queues are immediate command lists.
#pragma once

#include "core/queue.hpp"
#include "level_zero/command_list.hpp"

namespace cp::level_zero {

// The queue is one that a Runtime made or imported.
CommandList& commands_of(core::Queue& queue);

}  // namespace cp::level_zero
