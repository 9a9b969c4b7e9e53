// Recording a queue's work, replaying it and changing it.
#include "harness/builds.hpp"

using namespace conformance;

namespace {

constexpr uint64_t count = 1000;

template <class Enqueue>
Graph recorded(Enqueue enqueue) {
  const Queue on = make_queue();
  ok(cpQueueBeginRecording(on));
  enqueue(on.get());
  Graph graph;
  ok(cpQueueEndRecording(on, graph.out()));
  return graph;
}

void add(cp_queue_handle_t on, const Buffer& buffer, uint32_t addend) {
  ok(launch(on, basic_kernel(), covering(count), buffer.at(), buffer.at(), addend, count));
}

cp_result_t set_add(cp_graph_handle_t graph, uint32_t index, cp_kernel_handle_t kernel, const Buffer& buffer,
                    uint32_t addend, cp_launch_desc_t desc = covering(count)) {
  const void* const pointer = buffer.at();
  const void* const arguments[] = {&pointer, &pointer, &addend, &count};
  desc.argument_count = 4;
  desc.arguments = arguments;
  return cpGraphSetLaunch(graph, index, kernel, &desc);
}

cp_graph_info_t info_of(cp_graph_handle_t graph) {
  cp_graph_info_t info{};
  ok(cpGraphGetInfo(graph, &info));
  return info;
}

}  // namespace

TEST_CASE("A graph runs nothing while it is recorded, and all in order at each replay", "[graph]") {
  NEEDS(CP_FEATURE_GRAPHS);
  const Buffer total(Words(count, 1));
  const Buffer other(Words(count, 0));
  const Graph graph = recorded([&](cp_queue_handle_t on) {
    const uint32_t pattern[] = {7, 7, 7, 8};
    ok(cpEnqueueFill(on, other.at(), pattern, sizeof pattern, other.size()));
    add(on, total, 10);
    ok(cpEnqueueCopy(on, other.at(), total.at(), 8));
    add(on, total, 100);
  });
  CHECK(info_of(graph).command_count == 4);
  CHECK(info_of(graph).launch_count == 2);
  same(total.words(), Words(count, 1));
  for (int i = 0; i < 3; ++i) ok(cpEnqueueGraph(queue(), graph));
  same(total.words(), Words(count, 331));
  const Words words = other.words();
  same(Words(words.begin(), words.begin() + 5), {231, 231, 7, 8, 7});
}

TEST_CASE("A changed launch holds for later replays only", "[graph]") {
  NEEDS(CP_FEATURE_GRAPHS);
  const Buffer first(Words(count, 0));
  const Buffer second(Words(count, 0));
  Graph graph = recorded([&](cp_queue_handle_t on) {
    add(on, first, 1);
    add(on, first, 10);
  });
  ok(cpEnqueueGraph(queue(), graph));
  ok(set_add(graph, 1, basic_kernel(), second, 500));
  ok(cpEnqueueGraph(queue(), graph));
  ok(set_add(graph, 0, basic_kernel(), first, 77, shape(0, 1)));
  fails(set_add(graph, 2, basic_kernel(), first, 1), CP_RESULT_ERROR_INVALID_ARGUMENT, {"2 launches"});
  fails(set_add(graph, 1, basic_kernel(), first, 1, shape(1, 0)), CP_RESULT_ERROR_INVALID_LAUNCH);
  ok(cpGraphRetain(graph));
  ok(cpEnqueueGraph(queue(), graph));
  ok(cpGraphRelease(graph));
  graph.reset();
  same(first.words(), Words(count, 12));
  same(second.words(), Words(count, 1000));
}

TEST_CASE("A graph's launch can change to a variant, and keeps its program alive", "[graph][policy]") {
  NEEDS(CP_FEATURE_GRAPHS, CP_FEATURE_VARIANTS, policies(), source());
  const Buffer buffer(Words(count, 0));
  const Graph graph = recorded([&](cp_queue_handle_t on) { add(on, buffer, 1); });
  ok(cpEnqueueGraph(queue(), graph));
  {
    const Program program =
        built(basic_image(), {.variants = {{"tuned", {"add:0=" + some_flag(CP_ACCESS_KIND_LOAD)}}}});
    ok(set_add(graph, 0, get_variant(get_kernel(program, "add"), "tuned"), buffer, 20));
  }
  ok(cpEnqueueGraph(queue(), graph));
  same(buffer.words(), Words(count, 21));
}

TEST_CASE("A graph reads pageable memory, and calls host functions, at each replay", "[graph]") {
  NEEDS(CP_FEATURE_GRAPHS, CP_FEATURE_HOST_FUNCTIONS);
  const Buffer buffer(Words(count, 0));
  uint32_t calls = 0;
  const Graph counting = recorded([&](cp_queue_handle_t on) {
    ok(cpEnqueueHostFunction(on, [](void* data) { ++*static_cast<uint32_t*>(data); }, &calls));
  });
  const Graph nested = recorded([&](cp_queue_handle_t on) {
    ok(cpEnqueueGraph(on, counting));
    ok(cpEnqueueCopy(on, buffer.at(), &calls, sizeof calls));
    add(on, buffer, 10);
  });
  CHECK_FALSE(info_of(nested).native);
  CHECK(calls == 0);
  ok(cpEnqueueGraph(queue(), counting));
  ok(cpEnqueueGraph(queue(), nested));
  ok(cpEnqueueGraph(queue(), nested));
  CHECK(buffer.words()[0] == 13);
  CHECK(buffer.words()[1] == 20);
}

TEST_CASE("A graph moves a variable at each replay", "[graph][variable]") {
  NEEDS(CP_FEATURE_GRAPHS, CP_FEATURE_VARIABLES, source());
  const Buffer buffer(Words{0});
  const Graph graph = recorded([&](cp_queue_handle_t on) {
    const Program program = built("CP_VARIABLE uint32_t v = 5; CP_KERNEL void bump() { ++v; }");
    ok(launch(on, get_kernel(program, "bump"), shape(1, 1)));
    ok(cpEnqueueReadVariable(on, buffer.at(), get_variable(program, "v"), 0, 4));
  });
  CHECK(info_of(graph).command_count == 2);
  ok(cpEnqueueGraph(queue(), graph));
  ok(cpEnqueueGraph(queue(), graph));
  same(buffer.words(), {7});
}

TEST_CASE("A recording queue refuses what a graph cannot hold, and goes on", "[graph][no-results]") {
  NEEDS(CP_FEATURE_GRAPHS);
  const Event earlier = record(queue());
  Graph none;
  fails(cpQueueEndRecording(queue(), none.out()), CP_RESULT_ERROR_INVALID_ARGUMENT, {"not recording"});
  const Graph empty = recorded([&](cp_queue_handle_t on) {
    bool done = false;
    for (const cp_result_t result :
         {cpQueueBeginRecording(on), cpQueueWait(on), cpQueueIsDone(on, &done),
          cpEnqueueWaitEvent(on, earlier), cpEnqueueRecordEvent(on, 0, Event().out())}) {
      fails(result, CP_RESULT_ERROR_INVALID_ARGUMENT, {"recording"});
    }
    fails(launch(on, basic_kernel(), shape(1, 1)), CP_RESULT_ERROR_INVALID_LAUNCH, {"4 arguments"});
  });
  CHECK(info_of(empty).command_count == 0);
  ok(cpEnqueueGraph(queue(), empty));
  ok(cpQueueWait(queue()));
  fails(cpEnqueueGraph(make_queue(make_context({device()})), empty), CP_RESULT_ERROR_INVALID_HANDLE,
        {"context"});
}

TEST_CASE("A graph runs only on its own device", "[graph][no-results]") {
  NEEDS(CP_FEATURE_GRAPHS, several(2));
  const Graph graph = recorded([](cp_queue_handle_t) {});
  fails(cpEnqueueGraph(queue(1), graph), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {label(device(0)), label(device(1))});
}
