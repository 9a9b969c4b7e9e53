// Graphs on a driver that counts its launches. The build names its library: COUNTED_DRIVER.
#include <array>
#include <cp/cp.hpp>
#include <future>
#include <optional>

#include "catch.hpp"
#include "driver_calls.hpp"
#include "support/library.hpp"

namespace {

using Words = std::vector<uint32_t>;
using Graph = cp::detail::Counted<cp_graph_handle_t, cpGraphRetain, cpGraphRelease>;

size_t graph_launches() { return CP_FUNCTION(cp::Library(COUNTED_DRIVER), stand_in_graph_launches)(); }
size_t kernel_launches() { return CP_FUNCTION(cp::Library(COUNTED_DRIVER), stand_in_kernel_launches)(); }

bool is_native(const Graph& graph) {
  return cp::detail::fetch<cp_graph_info_t>(cpGraphGetInfo, graph.get()).native;
}

// Holds a queue until it ends.
class Gate {
 public:
  explicit Gate(const cp::Queue& queue) {
    const auto wait = [](void* data) {
      std::unique_ptr<std::future<void>>(static_cast<std::future<void>*>(data))->wait();
    };
    cp::check(cpEnqueueHostFunction(queue.get(), wait, new std::future(open_.get_future())));
  }
  ~Gate() { open_.set_value(); }

 private:
  std::promise<void> open_;
};

struct Graphs {
  Graphs() {
    program.build();
    queue.fill(word, 1);
  }

  template <class Enqueue>
  Graph recorded(Enqueue enqueue) const {
    cp::check(cpQueueBeginRecording(queue.get()));
    enqueue();
    return Graph(cp::detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get()));
  }

  // The kernel's result shows the order of its launches, and so does this.
  static uint32_t stepped(uint32_t value, uint32_t by) { return value * 3 + by; }
  void step(uint32_t by) const { queue.launch(program.kernel("step"), {1, 1}, word, by); }

  void set_step(const Graph& graph, uint32_t by, cp_launch_flags_t flags = 0) const {
    const void* const pointer = word.data();
    const void* const arguments[] = {static_cast<const void*>(&pointer), &by};
    const cp_launch_desc_t desc{
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .flags = flags, .argument_count = 2, .arguments = arguments};
    cp::check(cpGraphSetLaunch(graph.get(), 0, program.kernel("step").get(), &desc));
  }

  void replay(const Graph& graph) const { cp::check(cpEnqueueGraph(queue.get(), graph.get())); }

  cp::Device device = cp::Device::best();
  cp::Context context{cp::Device::all()};
  cp::Program program{context, cp::Image::from_code(R"(
    #include <cp/kernel.h>
    CP_VARIABLE uint32_t first;
    CP_VARIABLE uint32_t second;
    CP_KERNEL void step(CP_GLOBAL uint32_t* word, uint32_t by) { *word = *word * 3 + by; })",
                                                    "step.cu")};
  cp::Buffer<uint32_t> word{context, 1};
  cp::Queue queue{context};
};

}  // namespace

TEST_CASE_METHOD(Graphs, "A replay is one submission, in the queue's order", "[graph]") {
  const Graph graph = recorded([&] {
    for (uint32_t by = 0; by < 20; ++by) step(by);
  });
  CHECK(is_native(graph));
  uint32_t expected = 1;
  for (int round = 0; round < 20; ++round) {
    step(100);
    const size_t graphs = graph_launches();
    const size_t launches = kernel_launches();
    replay(graph);
    CHECK(graph_launches() == graphs + 1);
    CHECK(kernel_launches() == launches);
    step(200);
    CHECK(kernel_launches() == launches + 1);
    expected = stepped(expected, 100);
    for (uint32_t by = 0; by < 20; ++by) expected = stepped(expected, by);
    expected = stepped(expected, 200);
    CHECK(queue.read(word) == Words{expected});
  }
}

TEST_CASE_METHOD(Graphs, "Replays and changes pile up behind a held queue", "[graph]") {
  const Graph graph = recorded([&] { step(0); });
  uint32_t expected = 1;
  {
    const Gate gate(queue);
    for (uint32_t by = 0; by < 4; ++by) {
      if (by) set_step(graph, by);
      for (int i = 0; i < 12; ++i, expected = stepped(expected, by)) replay(graph);
    }
  }
  for (uint32_t by = 4; by < 60; ++by) {
    set_step(graph, by);
    replay(graph);
    expected = stepped(expected, by);
  }
  CHECK(is_native(graph));
  CHECK(queue.read(word) == Words{expected});
}

TEST_CASE_METHOD(Graphs, "A replay on a held queue does not hold one on another", "[graph]") {
  const Graph graph = recorded([&] { step(1); });
  queue.wait();
  const cp::Queue held(context);
  {
    const Gate gate(held);
    cp::check(cpEnqueueGraph(held.get(), graph.get()));
    replay(graph);
    CHECK(queue.read(word) == Words{4});
  }
  CHECK(held.read(word) == Words{13});
}

TEST_CASE_METHOD(Graphs, "A graph may be released while it runs", "[graph]") {
  uint32_t expected = 1;
  for (uint32_t round = 0; round < 20; ++round) {
    const Gate gate(queue);
    replay(recorded([&] {
      for (int i = 0; i < 10; ++i, expected = stepped(expected, round)) step(round);
    }));
  }
  CHECK(queue.read(word) == Words{expected});
}

TEST_CASE("Threads record, replay and release graphs at once", "[graph]") {
  constexpr int launches = 200;
  constexpr int rounds = 10;
  const auto work = [] {
    const Graphs own;
    for (int round = 0; round < rounds; ++round) {
      own.replay(own.recorded([&] {
        for (int i = 0; i < launches; ++i) own.step(1);
      }));
    }
    return own.queue.read(own.word);
  };
  uint32_t expected = 1;
  for (int i = 0; i < rounds * launches; ++i) expected = Graphs::stepped(expected, 1);
  std::array others{std::async(std::launch::async, work), std::async(std::launch::async, work)};
  CHECK(work() == Words{expected});
  for (auto& other : others) CHECK(other.get() == Words{expected});
}

TEST_CASE_METHOD(Graphs, "Fills of any pattern and copies of rows are in the driver's graph", "[graph]") {
  const size_t size = GENERATE(1, 2, 3, 16, 255, 256);
  const size_t offset = GENERATE(0, 1);
  std::string pattern;
  while (pattern.size() < size) pattern += static_cast<char>(pattern.size() + 1);
  const size_t width = 7 * size;
  const size_t pitch = width + 5;
  const cp::Buffer<char> rows(context, offset + 3 * pitch);
  const cp::Buffer<char> dense(context, 3 * width, {.kind = CP_MEMORY_KIND_PINNED});
  const cp_fill_2d_desc_t fill{nullptr, rows.data() + offset, pitch, pattern.data(), size, width, 3};
  const cp_copy_2d_desc_t copy{nullptr, dense.data(), width, rows.data() + offset, pitch, width, 3};
  const Graph graph = recorded([&] {
    cp::check(cpEnqueueFill2D(queue.get(), &fill));
    cp::check(cpEnqueueCopy2D(queue.get(), &copy));
  });
  CHECK(is_native(graph));
  std::string expected;
  while (expected.size() < dense.size()) expected += pattern;
  for (int round = 0; round < 2; ++round) {
    queue.fill(rows, '\0');
    queue.fill(dense, '\0');
    replay(graph);
    CHECK(queue.read(rows)[offset + width] == '\0');
    CHECK(std::string(dense.data(), dense.size()) == expected);
  }
}

TEST_CASE_METHOD(Graphs, "A graph outlives memory that it does not use", "[graph]") {
  const cp::Device other = cp::Device::all().back();
  std::optional<cp::Buffer<char>> unrelated(std::in_place, context, 4 << 20,
                                            cp_memory_desc_t{.device = other.get()});
  const Graph graph = recorded([&] { step(1); });
  replay(graph);
  queue.wait();
  cp::Queue(context, other).fill(*unrelated, 'x');
  unrelated.reset();
  cp::check(cpMemTrimPool(context.get(), other.get(), 0));
  replay(graph);
  CHECK(queue.read(word) == Words{13});
}

TEST_CASE_METHOD(Graphs, "What the driver's graphs cannot hold runs at each replay, and only then",
                 "[graph]") {
  uint32_t pageable = 0;
  Graph graph = recorded([&] { step(0); });
  if (std::string_view(device.adapter()) == "cuda") {
    // CUDA's graphs hold cooperative launches and host functions. libcp keeps pageable memory out of them.
    graph = recorded([&] {
      step(1);
      queue.copy(&pageable, word.data(), sizeof pageable);
    });
  } else if (device.has(CP_FEATURE_COOPERATIVE_LAUNCH)) {
    set_step(graph, 1, CP_LAUNCH_COOPERATIVE);
  } else {
    graph = recorded([&] {
      step(1);
      cp::check(cpEnqueueHostFunction(queue.get(), [](void*) {}, nullptr));
    });
  }
  CHECK_FALSE(is_native(graph));
  CHECK(queue.read(word) == Words{1});
  replay(graph);
  replay(graph);
  CHECK(queue.read(word) == Words{13});
}

TEST_CASE_METHOD(Graphs, "A graph fills a variable, and copies it to another", "[graph]") {
  const auto address_of = [&](const char* name) { return program.variable(name).info(device).address; };
  const Graph graph = recorded([&] {
    cp::check(cpEnqueueFill(queue.get(), address_of("first"), "\1", 1, sizeof(uint32_t)));
    queue.copy(address_of("second"), address_of("first"), sizeof(uint32_t));
  });
  replay(graph);
  CHECK(queue.read<uint32_t>(program.variable("second")) == 0x01010101);
}

TEST_CASE_METHOD(Graphs, "A long graph is exact", "[graph]") {
  const uint32_t launches = GENERATE(4096, 4097);
  uint32_t expected = 1;
  replay(recorded([&] {
    for (uint32_t by = 0; by < launches; expected = stepped(expected, by++)) step(by);
  }));
  CHECK(queue.read(word) == Words{expected});
}
