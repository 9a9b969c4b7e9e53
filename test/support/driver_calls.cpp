#include "driver_calls.hpp"

#include <atomic>

namespace {

std::atomic<size_t> kernels = 0;
std::atomic<size_t> graphs = 0;

}  // namespace

size_t stand_in_kernel_launches() { return kernels; }
size_t stand_in_graph_launches() { return graphs; }

void stand_in::count_kernel_launch() { ++kernels; }
void stand_in::count_graph_launch() { ++graphs; }
