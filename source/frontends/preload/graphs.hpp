// What the hooks for launches and graphs share.
#pragma once

#include "frontends/preload/driver.hpp"

namespace cp::preload {

template <class Node>
uint64_t blocks_of(const Node& node) {
  return uint64_t{node.gridDimX} * node.gridDimY * node.gridDimZ;
}

// Replaces a kernel node's handle by `change(handle)`. It is in `func`, or if that is null, in `kern`.
template <class Node, class Change>
void change_handle(Node& node, Change change) {
  if (node.func) {
    node.func = static_cast<CUfunction>(change(node.func));
  } else if constexpr (requires { node.kern; }) {
    node.kern = static_cast<CUkernel>(change(node.kern));
  }
}

// The program is about to change an executable graph's kernels itself, so candidates take no more turns in
// it.
void leave_executable(CUgraphExec executable);

}  // namespace cp::preload
