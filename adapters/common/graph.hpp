// What an adapter's graph_recorder.hpp builds on.
#pragma once

#include "common/runtime.hpp"

namespace cp::gpu {

using OwnedGraph = std::unique_ptr<std::remove_pointer_t<DriverGraph>, decltype(api.graph_destroy)>;

// From now on any pageable memory may be written by a command, which copies from it must mind.
void note_host_function();

}  // namespace cp::gpu
