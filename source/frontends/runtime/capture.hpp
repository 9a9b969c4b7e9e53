// Capturing the work of streams into a graph.
#pragma once

#include "frontends/runtime/graph.hpp"
#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {

// It is under order_mutex().
struct Capture {
  bool is_active() const { return !streams.empty(); }

  uint64_t id = 0;
  std::shared_ptr<Graph> graph;
  std::vector<Stream*> streams;  // The first began it. There are none once it has ended.
  bool invalidated = false;
};

void add_to_capture(Stream& stream, Operation operation);
// Fails if one of the device's streams is being captured.
void require_no_capture(const Device& device);

// These need order_mutex().

// Spoils the capture, and fails with `code`.
[[noreturn]] void invalidate(Capture& capture, cudaError_t code);
// Makes the stream's later work a part of the capture, after these nodes.
void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture, const std::vector<Node*>& nodes);
// For a stream that is destroyed. If it began the capture, that ends.
void leave_capture(Stream& stream);

}  // namespace cp::runtime_api
