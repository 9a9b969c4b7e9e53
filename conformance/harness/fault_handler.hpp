// Intel's driver moves managed memory to the host in its handler of SIGSEGV, which Catch2 replaces in each
// test.
#pragma once

#include <cp/cp.hpp>
#include <csignal>

namespace conformance {

// The first call notes the driver's handler, so no test may begin between the driver's start and that call.
// Later calls put the handler back.
inline void keep_fault_handler(const cp::Device& device) {
  if (!device.has(CP_FEATURE_MANAGED_MEMORY)) return;
  static const struct sigaction handler = [&] {
    // A driver may set its handler at the first managed allocation.
    const cp::Buffer<char> first(cp::Context(device), 1, {.kind = CP_MEMORY_KIND_MANAGED});
    struct sigaction present{};
    sigaction(SIGSEGV, nullptr, &present);
    return present;
  }();
  if (handler.sa_handler != SIG_DFL) sigaction(SIGSEGV, &handler, nullptr);
}

}  // namespace conformance
