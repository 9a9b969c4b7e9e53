// The pauses that a kernel needs without saying so, because its threads communicate with no barrier.
#pragma once

#include "merge.hpp"

namespace cp::host {

// Whether the function has a volatile or atomic access or a fence, so that it may need these pauses.
bool may_communicate(const ir::Function& function);

// The lanes of a warp run in step: all of them make one access before any makes the next. So this marks a
// turn between two accesses of which one writes and one is volatile, or is to a variable of neighbours.hpp.
void mark_turns(ir::Function& kernel, const ir::Module& module);

// Marks a poll in each loop that may be waiting for another thread to write something.
void mark_polls(ir::Function& kernel, const ir::Module& module);

// Only a kernel can pause. Says what in another function would need a pause; empty if nothing does.
std::string why_it_must_pause(const ir::Function& function, const ir::Module& module);

}  // namespace cp::host
