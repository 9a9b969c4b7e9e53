// The captures under way, and the calls that spoil them.
#include "stand_in/graphs.hpp"

#include <map>
#include <utility>

#include "driver_calls.hpp"

namespace stand_in {
namespace {

struct Capture {
  bool relaxed;
  bool spoiled = false;
};

std::mutex mutex;
std::atomic<size_t> begun = 0;
thread_local int thread_mode = 0;

std::map<const Graph*, Capture>& captures() {
  static auto& all = *new std::map<const Graph*, Capture>;
  return all;
}

// Returns whether there was any to spoil.
bool spoil_captures(bool also_relaxed) {
  const std::scoped_lock lock(mutex);
  bool any = false;
  for (auto& [graph, capture] : captures()) {
    if (also_relaxed || !capture.relaxed) any = capture.spoiled = true;
  }
  return any;
}

}  // namespace

void Executable::launch(Stream& on) const {
  rule(graph->device == on.device, error::invalid_value, "the graph is of another device");
  count_graph_launch();
  for (const Stream::Node& node : graph->nodes) node(on);
  on.enqueue([held = graph] {});
}

void begin_capture(Stream& stream, int mode) {
  rule(!stream.capture, error::invalid_value, "a stream is captured twice at once");
  Graph* graph = nullptr;
  Live<Graph>::add(&graph, std::make_unique<Graph>(Graph{stream.device, ++begun}));
  const std::scoped_lock lock(mutex);
  captures()[graph] = {mode == relaxed_mode};
  stream.capture = graph;
}

Graph& end_capture(Stream& stream) {
  Graph* const graph = stream.capture.exchange(nullptr);
  rule(graph, error::invalid_value, "a capture is ended that never began");
  std::unique_lock lock(mutex);
  const bool spoiled = captures().extract(graph).mapped().spoiled;
  lock.unlock();
  if (spoiled) Live<Graph>::take(graph);
  expect(!spoiled, error::capture_invalidated);
  return *graph;
}

void spoil(const Graph& capture) {
  const std::scoped_lock lock(mutex);
  if (captures().contains(&capture)) captures()[&capture].spoiled = true;
}

bool is_spoiled(const Graph& capture) {
  const std::scoped_lock lock(mutex);
  return captures().contains(&capture) && captures()[&capture].spoiled;
}

size_t captures_begun() { return begun; }

int exchange_capture_mode(int mode) { return std::exchange(thread_mode, mode); }

void require_relaxed() {
  rule(thread_mode == relaxed_mode || !spoil_captures(false), error::capture_unsupported,
       "a call spoils the captures under way, since the thread's mode is not relaxed");
}

void require_no_captures(const char* text) { rule(!spoil_captures(true), error::capture_unsupported, text); }

}  // namespace stand_in
