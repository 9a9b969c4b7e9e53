// Finds the loops in which a thread may wait for another to write something, as `while (!*flag);` does.
#pragma once

#include "merge.hpp"

namespace cp::host {

// Makes each such loop of a kernel pause now and then, so that the thread that it waits for gets to run.
void mark_polls(ir::Function& kernel, const ir::Module& module);

// Whether the function has a loop that would get a poll if it were in a kernel.
bool may_wait(const ir::Function& function, const ir::Module& module);

// A stricter test: whether a loop ends by what a volatile or atomic read gives, and is no retry of an update.
bool waits_for_write(const ir::Function& function, const ir::Module& module);

}  // namespace cp::host
