// The kinds of work that a stream takes. Each is enqueued at once, or kept as a node of a graph.
#pragma once

#include <variant>

#include "frontends/runtime/module.hpp"

namespace cp::runtime_api {

struct Event;
struct Graph;

// Everything about a launch but its kernel and arguments.
struct Shape {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cp_launch_flags_t flags = 0;
  dim3 cluster{0, 0, 0};
  cudaAccessPolicyWindow window{};
};

// A launch with its own copy of the arguments.
struct Launch {
  Launch(const void* function, const Device& device, const Shape& shape, void** given);
  // Takes the other's kernel, sizes and arguments, and keeps its own attributes.
  void replace_with(Launch other);

  const void* function;
  Shape shape;
  std::shared_ptr<std::vector<std::vector<char>>> values;
  std::vector<void*> arguments;  // They point into the values.
};

// `depth` slices of `height` rows of `width` bytes.
struct Copy {
  struct Side {
    char* start;
    size_t pitch = 0;
    size_t slice_pitch = 0;
  };
  Side to;
  Side from;
  cudaExtent extent;
};

// The width is in bytes, and the pattern is the value's lowest `pattern_size` bytes.
struct Fill {
  Copy::Side to;
  cudaExtent extent;
  uint32_t value;
  uint32_t pattern_size = 1;
};

struct RecordEvent {
  std::shared_ptr<Event> event;
};

struct WaitEvent {
  std::shared_ptr<Event> event;
};

// A node that only orders others. A graph's allocation is made when it is captured, so its nodes just keep
// it.
struct Nothing {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  std::shared_ptr<void> kept;
};

using Subgraph = std::shared_ptr<const Graph>;
// In the order of cudaGraphNodeType.
using Operation =
    std::variant<Launch, Copy, Fill, cudaHostNodeParams, Subgraph, Nothing, WaitEvent, RecordEvent>;

// In launches.cpp, copies.cpp, events.cpp and graph.cpp.
void enqueue(cp_queue_handle_t queue, const Device& device, const Launch& launch);
void enqueue(cp_queue_handle_t queue, const Device& device, const Copy& copy);
void enqueue(cp_queue_handle_t queue, const Device& device, const Fill& fill);
void enqueue(cp_queue_handle_t queue, const Device& device, const RecordEvent& record);
void enqueue(cp_queue_handle_t queue, const Device& device, const WaitEvent& wait);
void enqueue(cp_queue_handle_t queue, const Device& device, const Operation& operation);

// These check their arguments as CUDA does.
Copy copy_of(void* to, const void* from, size_t size, cudaMemcpyKind kind);
Copy copy_of(const cudaMemcpy3DParms& given);
Fill fill_of(const cudaMemsetParams& given);
std::shared_ptr<Event> event_of(cudaEvent_t handle);

// In textures.cpp.
void copy_with_array(const cudaMemcpy3DParms& given, cudaStream_t stream);

// The side of a copy that is a variable. On the host adapter one looks like pageable memory.
enum class VariableSide { none, to, from };
void copy(const Copy& copy, cudaStream_t handle, bool wait, VariableSide variable = VariableSide::none);

// With `wait`, a fill of memory that the host can read has ended when this returns.
void fill(const Fill& fill, cudaStream_t handle, bool wait);

}  // namespace cp::runtime_api
