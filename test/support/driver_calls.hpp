// How a test counts the launches that reach a stand-in driver.
#pragma once

#include <cstddef>

// What the driver exports.
extern "C" [[gnu::visibility("default")]] size_t stand_in_kernel_launches();
extern "C" [[gnu::visibility("default")]] size_t stand_in_graph_launches();

namespace stand_in {

// A launch that the driver's graph records counts once, at that time.
void count_kernel_launch();
void count_graph_launch();

}  // namespace stand_in
