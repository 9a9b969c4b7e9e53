// Transfers and kernels that reach the memory of another device.
#include "harness/transfers.hpp"

using namespace conformance;

namespace {

// What holds when the queue of one device transfers the memory of another. A staged side is its owner's work.
Policies holding(size_t carrier, size_t owner) {
  const cp_peer_info_t info = peer_info(carrier, owner);
  return info.direct ? Policies{info.loads, info.stores} : transfer_policies(device(owner));
}

// Copies on the carrier's queue, and checks either the bytes or the refusal.
void check_copy(size_t carrier, const Buffer& to, size_t to_index, const Buffer& from, size_t from_index,
                const std::string& bytes, const Policies& policies) {
  INFO(policies << "; " << bytes.size() << " bytes from device " << from_index << " to " << to_index << " by "
                << carrier);
  ok(cpEnqueueFill(queue(carrier), to.at(), "#", 1, bytes.size() + 1));
  const cp_result_t result = cpEnqueueCopyWithPolicy(queue(carrier), to.at(), from.at(), bytes.size(),
                                                     policies.loads, policies.stores);
  // Also after a refusal, or the fill would race with the next write to that buffer.
  if (result != CP_RESULT_SUCCESS) wait_for_queues();
  if (!Policies{holding(carrier, from_index).loads, holding(carrier, to_index).stores}.holds(policies))
    return fails(result, CP_RESULT_ERROR_UNSUPPORTED);
  ok(result);
  ok(cpQueueWait(queue(carrier)));
  same(to.bytes(0, bytes.size()), bytes);
  same(to.bytes(bytes.size(), 1), "#");
}

}  // namespace

TEST_CASE("The peer query says direct or staged, and what holds", "[transfer][peer][no-results]") {
  NEEDS(CP_FEATURE_PEER_ACCESS);
  for (size_t from = 0; from < devices().size(); ++from) {
    for (size_t to = 0; to < devices().size(); ++to) {
      INFO("from device " << from << " to " << to);
      const cp_peer_info_t info = peer_info(from, to);
      const auto set = [&](bool on) {
        return cpContextSetPeerAccess(context(), device(from), device(to), on);
      };
      CHECK(transfer_policies(device(from)).holds({info.loads, info.stores}));
      if (from == to) {
        CHECK((info.accessible && info.direct && info.atomics));
        CHECK(Policies{info.loads, info.stores}.holds(transfer_policies(device(from))));
        fails(set(false), CP_RESULT_ERROR_INVALID_ARGUMENT, {"own memory"});
      } else if (!info.accessible) {
        CHECK_FALSE((info.direct || info.atomics || info.loads || info.stores));
        fails(set(true), CP_RESULT_ERROR_UNSUPPORTED, {label(device(from)), label(device(to))});
      } else {
        for (const bool on : {true, true, false, false, info.direct}) {
          ok(set(on));
          CHECK(peer_info(from, to).direct == on);
        }
      }
    }
  }
}

TEST_CASE("The peer calls take only a context's own devices", "[transfer][peer][no-results]") {
  NEEDS(CP_FEATURE_PEER_ACCESS, several(2));
  const Context alone = make_context({device()});
  cp_peer_info_t info{};
  fails(cpContextGetPeerInfo(alone, device(), device(1), &info), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {label(device(1))});
  fails(cpContextSetPeerAccess(alone, device(1), device(), true), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {label(device(1))});
}

TEST_CASE("Copies are exact for every pair of devices and policy, direct and staged",
          "[transfer][peer][policy]") {
  NEEDS(CP_FEATURE_PEER_ACCESS);
  for (const size_t size : {1, 16 << 10, (64 << 20) + 1}) {
    const std::string bytes = random_bytes(size);
    for (size_t from = 0; from < devices().size(); ++from) {
      const Buffer source_buffer(size, from);
      source_buffer.write(bytes);
      for (size_t to = 0; to < devices().size(); ++to) {
        const Buffer destination(size + 1, to);
        for (const bool on : {true, false}) {
          if (!on && from == to) continue;
          INFO("peer access " << (on ? "on" : "off"));
          const PeerAccess access(on);
          for (const cp_access_flags_t flag : each_flag(CP_ACCESS_KIND_STORE)) {
            // Half of the pairs pull, and half push.
            const size_t carrier = std::max(from, to);
            check_copy(carrier, destination, to, source_buffer, from, bytes,
                       {flag & holding(carrier, from).loads, flag});
          }
        }
      }
    }
  }
}

TEST_CASE("Every pair of policies is exact on another device's memory, or refused",
          "[transfer][peer][policy]") {
  NEEDS(CP_FEATURE_PEER_ACCESS, CP_FEATURE_TRANSFER_POLICIES, several(2));
  const std::string bytes = random_bytes(5003);
  const size_t last = devices().size() - 1;
  const Buffer local(bytes.size() + 1);
  const Buffer near(bytes.size() + 1, 1);
  const Buffer far(bytes.size() + 1, last);
  for (const bool on : {true, false}) {
    INFO("peer access " << (on ? "on" : "off"));
    const PeerAccess access(on);
    for (const Policies& policies : each_pair()) {
      near.write(bytes);
      check_copy(0, local, 0, near, 1, bytes, policies);
      check_copy(0, far, last, near, 1, bytes, policies);
      local.write(bytes);
      check_copy(0, near, 1, local, 0, bytes, policies);
    }
  }
}

TEST_CASE("A staged transfer keeps its place in the queue, also in a graph", "[transfer][peer][graph]") {
  NEEDS(CP_FEATURE_PEER_ACCESS, CP_FEATURE_GRAPHS, CP_FEATURE_TRANSFER_2D, several(2));
  const PeerAccess access(false);
  // More rows than one staging buffer holds.
  constexpr size_t width = 1000;
  constexpr size_t pitch = 1024;
  constexpr size_t height = 9000;
  const Buffer first(width * height);
  const Buffer remote(pitch * height, 1);
  const Buffer last(pitch * height);
  const auto work = [&] {
    const cp_copy_2d_desc_t rows{nullptr, remote.at(), pitch, first.at(), 0, width, height};
    must(cpEnqueueFill(queue(), remote.at(), "-", 1, remote.size()));
    must(cpEnqueueCopy2D(queue(), &rows));
    must(cpEnqueueCopy(queue(), last.at(), remote.at(), last.size()));
    must(cpEnqueueFill(queue(), remote.at(), "!", 1, remote.size()));
  };
  Graph graph;
  ok(cpQueueBeginRecording(queue()));
  CHECK_NOTHROW(work());
  ok(cpQueueEndRecording(queue(), graph.out()));
  for (const uint32_t seed : {1, 2, 3}) {
    const std::string bytes = random_bytes(first.size(), seed);
    std::string expected(last.size(), '-');
    for (size_t y = 0; y < height; ++y) expected.replace(y * pitch, width, bytes, y * width, width);
    first.write(bytes);
    seed == 1 ? work() : ok(cpEnqueueGraph(queue(), graph));
    same(last.bytes(), expected);
  }
}

TEST_CASE("A kernel reaches a peer's memory, and a graph keeps its access", "[transfer][peer]") {
  NEEDS(CP_FEATURE_PEER_ACCESS, CP_FEATURE_GRAPHS, several(2));
  NEEDS({peer_info(0, 1).accessible, "a device that can reach its peer"});
  constexpr uint64_t count = 5000;
  const Words values = random_words(count);
  const Buffer in(values, 1);
  const Buffer out(Words(count), 1);
  const Buffer back(out.size());
  Graph graph;
  {
    const PeerAccess access(true);
    ok(launch(queue(), basic_kernel(), covering(count), in.at(), out.at(), 3U, count));
    ok(cpQueueWait(queue()));
    same(out.words(), plus(values, 3));
    ok(cpQueueBeginRecording(queue()));
    const cp_result_t copied = cpEnqueueCopyWithPolicy(queue(), back.at(), out.at(), out.size(),
                                                       peer_info(0, 1).loads & CP_ACCESS_CACHED, 0);
    ok(cpQueueEndRecording(queue(), graph.out()));
    ok(copied);
  }
  const PeerAccess access(false);
  ok(cpEnqueueGraph(queue(), graph));
  same(back.words(), plus(values, 3));
}
