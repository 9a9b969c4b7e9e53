// The graphs of a stand-in driver, and the capture of a stream into one.
#pragma once

#include <string>
#include <vector>

#include "stand_in/streams.hpp"

namespace stand_in {

// The capture mode that forbids the fewest calls. CUDA and HIP give it the same number.
inline constexpr int relaxed_mode = 2;

// A chain of commands. Live<Graph> owns it.
struct Graph {
  int device;
  size_t capture_id = 0;
  std::vector<Stream::Node> nodes;
  // Only CUDA's stand-in has these: the calls that made the nodes, and the application's objects that
  // last as long as any copy of the graph.
  std::string calls;
  std::vector<std::shared_ptr<void>> user_objects;
};

// A graph that is ready to launch. Each launch shares the graph until it ends.
struct Executable {
  void launch(Stream& on) const;
  bool running() const { return graph.use_count() > 1; }

  std::shared_ptr<const Graph> graph;
};

void begin_capture(Stream& stream, int mode);
// Fails, and destroys the graph, if the capture was spoiled.
Graph& end_capture(Stream& stream);
// Makes the end of the capture fail, as the drivers do after a call that a capture forbids.
void spoil(const Graph& capture);
bool is_spoiled(const Graph& capture);
size_t captures_begun();

// Sets the calling thread's capture mode, and returns the one before.
int exchange_capture_mode(int mode);
// For a call that is allowed during a capture only if the thread's mode or the capture's is relaxed.
void require_relaxed();
// For a call that no capture survives, whatever the modes.
void require_no_captures(const char* text);

}  // namespace stand_in
