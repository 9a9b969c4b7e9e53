// What an adapter's graph_recorder.hpp builds on.
#pragma once

#include "common/runtime.hpp"

namespace cp::gpu {

using OwnedGraph = std::unique_ptr<std::remove_pointer_t<DriverGraph>, decltype(api.graph_destroy)>;

// Notes that a host function may write pageable memory, so copies from that must now wait for their queue.
void note_host_function();

}  // namespace cp::gpu
