// Copy and fill.
#include <algorithm>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

std::string repeated(const std::string& pattern, size_t count) {
  std::string whole;
  for (size_t i = 0; i < count; ++i) whole += pattern;
  return whole;
}

std::vector<cp_memory_kind_t> plain_kinds() {
  if (has(CP_FEATURE_PINNED_MEMORY)) return {CP_MEMORY_KIND_DEVICE, CP_MEMORY_KIND_PINNED};
  return {CP_MEMORY_KIND_DEVICE};
}

}  // namespace

TEST_CASE("Copies are exact for every pair of devices", "[transfer]") {
  NEEDS(CP_FEATURE_EXECUTION);
  for (const size_t size : {1, 16 << 10, (64 << 20) + 1}) {
    const std::string bytes = random_bytes(size);
    for (size_t from = 0; from < devices().size(); ++from) {
      const Buffer source_buffer(size, from);
      source_buffer.write(bytes);
      for (size_t to = 0; to < devices().size(); ++to) {
        INFO(size << " bytes from device " << from << " to device " << to);
        const Buffer destination(size + 1, to);
        ok(cpEnqueueFill(queue(to), destination.at(), "#", 1, size + 1));
        ok(cpQueueWait(queue(to)));
        cp_queue_handle_t carrier = queue(std::max(from, to));
        ok(cpEnqueueCopy(carrier, destination.at(), source_buffer.at(), size));
        ok(cpQueueWait(carrier));
        same(destination.bytes(0, size), bytes);
        same(destination.bytes(size, 1), "#");
      }
    }
  }
}

TEST_CASE("Copies take any alignment and kind of memory", "[transfer]") {
  const std::string bytes = random_bytes(5000);
  for (const cp_memory_kind_t from : plain_kinds()) {
    for (const cp_memory_kind_t to : plain_kinds()) {
      const Buffer source_buffer(5000, 0, from);
      const Buffer destination(5000, 0, to);
      source_buffer.write(bytes);
      std::string expected(5000, '.');
      destination.write(expected);
      ok(cpEnqueueCopy(queue(), destination.at(3), source_buffer.at(13), 4099));
      same(destination.bytes(), expected.replace(3, 4099, bytes, 13, 4099));
    }
  }
  std::string pageable(5000, '.');
  ok(cpEnqueueCopy(queue(), pageable.data(), bytes.data(), bytes.size()));
  ok(cpQueueWait(queue()));
  same(pageable, bytes);
}

TEST_CASE("A copy of pageable memory keeps its place in the queue", "[transfer]") {
  const Buffer buffer(1 << 20);
  std::string first(buffer.size(), '.');
  std::string second = first;
  buffer.write(first);
  Gate gate(queue());
  ok(cpEnqueueFill(queue(), buffer.at(), "x", 1, buffer.size()));
  // A copy of pageable memory may itself wait for the gate.
  check_waits(gate, [&] {
    must(cpEnqueueCopy(queue(), first.data(), buffer.at(), first.size()));
    must(cpEnqueueCopy(queue(), second.data(), first.data(), first.size()));
    return cpQueueWait(queue());
  });
  same(second, std::string(buffer.size(), 'x'));
}

TEST_CASE("A copy reads pageable memory only after the host function that writes it", "[transfer]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS);
  const Buffer buffer(Words(1));
  uint32_t word = 1;
  Gate gate(queue());
  ok(cpEnqueueHostFunction(queue(), [](void* data) { *static_cast<uint32_t*>(data) = 2; }, &word));
  check_waits(gate, [&] {
    must(cpEnqueueCopy(queue(), buffer.at(), &word, sizeof word));
    return cpQueueWait(queue());
  });
  same(buffer.words(), Words(1, 2));
}

TEST_CASE("Fills repeat any pattern at any alignment", "[transfer]") {
  for (const cp_memory_kind_t kind : plain_kinds()) {
    for (const size_t pattern_size : {1, 2, 3, 4, 8, 12, 16, 255, 256}) {
      for (const size_t offset : {0, 1, 6}) {
        INFO("kind " << kind << ", a pattern of " << pattern_size << " at " << offset);
        const size_t size = pattern_size * 1001;
        std::string pattern = random_bytes(pattern_size, offset);
        std::string expected(size + 16, '.');
        const Buffer buffer(expected.size(), 0, kind);
        buffer.write(expected);
        expected.replace(offset, size, repeated(pattern, 1001));
        ok(cpEnqueueFill(queue(), buffer.at(offset), pattern.data(), pattern_size, size));
        pattern.assign(pattern_size, '!');
        same(buffer.bytes(), expected);
      }
    }
  }
}

TEST_CASE("A fill reaches pageable memory", "[transfer]") {
  std::string pageable(3002, '.');
  ok(cpEnqueueFill(queue(), &pageable[1], "abc", 3, 3000));
  ok(cpQueueWait(queue()));
  same(pageable, '.' + repeated("abc", 1000) + '.');
}

TEST_CASE("Bad copies and fills are refused", "[transfer][no-results]") {
  const Buffer small(100);
  const Buffer big(1000);
  fails(cpEnqueueCopy(queue(), small.at(), big.at(), 101), CP_RESULT_ERROR_OUT_OF_BOUNDS, {"100"});
  fails(cpEnqueueCopy(queue(), big.at(), small.at(99), 2), CP_RESULT_ERROR_OUT_OF_BOUNDS, {"100"});
  fails(cpEnqueueFill(queue(), small.at(4), "abcd", 4, 100), CP_RESULT_ERROR_OUT_OF_BOUNDS, {"100"});
  fails(cpEnqueueFill(queue(), small.at(4), "a", 1, SIZE_MAX), CP_RESULT_ERROR_OUT_OF_BOUNDS);
  fails(cpEnqueueCopy(queue(), big.at(), big.at(99), 100), CP_RESULT_ERROR_INVALID_ARGUMENT, {"overlap"});
  fails(cpEnqueueCopy(queue(), big.at(99), big.at(), 100), CP_RESULT_ERROR_INVALID_ARGUMENT, {"overlap"});
  ok(cpEnqueueCopy(queue(), big.at(100), big.at(), 100));

  const std::string pattern(257, 'x');
  fails(cpEnqueueFill(queue(), big.at(), pattern.data(), 0, 100), CP_RESULT_ERROR_INVALID_ARGUMENT, {"256"});
  fails(cpEnqueueFill(queue(), big.at(), pattern.data(), 257, 257), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {"256"});
  fails(cpEnqueueFill(queue(), big.at(), pattern.data(), 3, 100), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {"multiple"});
}

TEST_CASE("Rows are copied between pitches", "[transfer]") {
  NEEDS(CP_FEATURE_TRANSFER_2D);
  constexpr size_t width = 37;
  constexpr size_t height = 19;
  const std::string bytes = random_bytes(50 * height);
  const Buffer first(64 * height);
  const Buffer second(41 * height, devices().size() - 1);
  std::string expected(second.size(), '.');
  second.write(expected);
  std::string packed(width * height, '.');
  for (const cp_copy_2d_desc_t& desc :
       {cp_copy_2d_desc_t{nullptr, first.at(1), 64, bytes.data(), 50, width, height},
        cp_copy_2d_desc_t{nullptr, second.at(4), 41, first.at(1), 64, width, height},
        cp_copy_2d_desc_t{nullptr, packed.data(), 0, second.at(4), 41, width, height}}) {
    ok(cpEnqueueCopy2D(queue(), &desc));
  }
  ok(cpQueueWait(queue()));
  for (size_t row = 0; row < height; ++row) {
    expected.replace(4 + row * 41, width, bytes, row * 50, width);
    same(packed.substr(row * width, width), bytes.substr(row * 50, width));
  }
  same(second.bytes(), expected);
}

TEST_CASE("Each filled row starts the pattern anew", "[transfer]") {
  NEEDS(CP_FEATURE_TRANSFER_2D);
  for (const size_t pattern_size : {1, 2, 3, 4, 16}) {
    for (const size_t pitch : {0, 99, 128}) {
      INFO("a pattern of " << pattern_size << ", pitch " << pitch);
      const std::string pattern = random_bytes(pattern_size);
      std::string expected(1000, '.');
      const Buffer buffer(expected.size());
      buffer.write(expected);
      const cp_fill_2d_desc_t desc{nullptr, buffer.at(4), pitch, pattern.data(), pattern_size, 48, 7};
      ok(cpEnqueueFill2D(queue(), &desc));
      for (size_t row = 0; row < 7; ++row) {
        expected.replace(4 + row * (pitch ? pitch : 48), 48, repeated(pattern, 48 / pattern_size));
      }
      same(buffer.bytes(), expected);
    }
  }
}

TEST_CASE("Bad rows are refused, and none succeed", "[transfer][no-results]") {
  NEEDS(CP_FEATURE_TRANSFER_2D);
  const Buffer to(100);
  const Buffer from(1000);
  const auto copy = [&](void* destination, size_t pitch, size_t width, size_t height) {
    const cp_copy_2d_desc_t desc{nullptr, destination, pitch, from.at(), 0, width, height};
    return cpEnqueueCopy2D(queue(), &desc);
  };
  const auto fill = [&](void* destination, size_t pitch, size_t width, size_t height) {
    const cp_fill_2d_desc_t desc{nullptr, destination, pitch, "ab", 2, width, height};
    return cpEnqueueFill2D(queue(), &desc);
  };
  const auto check = [&](const auto& rows) {
    ok(rows(to.at(), 30, 10, 4));
    ok(rows(nullptr, 0, 0, 4));
    ok(rows(nullptr, 0, 4, 0));
    fails(rows(to.at(1), 30, 10, 4), CP_RESULT_ERROR_OUT_OF_BOUNDS);
    fails(rows(to.at(), 8, 10, 4), CP_RESULT_ERROR_INVALID_ARGUMENT, {"pitch"});
    fails(rows(nullptr, 0, 10, 4), CP_RESULT_ERROR_INVALID_ARGUMENT, {"destination"});
    CHECK(rows(to.at(), size_t{1} << 63, 10, 3) != CP_RESULT_SUCCESS);
  };
  check(copy);
  check(fill);
  fails(copy(from.at(5), 0, 10, 4), CP_RESULT_ERROR_INVALID_ARGUMENT, {"overlap"});
}

TEST_CASE("Commands of zero size succeed, and their events complete in order", "[transfer][no-results]") {
  void* pointer = &pointer;
  ok(cpMemAlloc(context(), 0, nullptr, &pointer));
  CHECK(pointer == nullptr);
  std::vector<Event> events;
  ok(cpEnqueueCopy(queue(), pointer, pointer, 0));
  events.push_back(record(queue()));
  ok(cpEnqueueFill(queue(), pointer, "x", 1, 0));
  events.push_back(record(queue()));
  for (const cp_dim3_t grid : {cp_dim3_t{0, 1, 1}, cp_dim3_t{1, 0, 1}, cp_dim3_t{1, 1, 0}}) {
    ok(launch(queue(), basic_kernel(), {.grid = grid, .block = {1, 1, 1}}, pointer, pointer, 0U,
              uint64_t{0}));
    events.push_back(record(queue()));
  }
  ok(cpEventWait(events.back()));
  for (const Event& event : events) {
    bool done = false;
    ok(cpEventIsDone(event, &done));
    CHECK(done);
  }
  ok(cpMemFree(context(), pointer));
}

TEST_CASE("Fill, copy and index reach past 4 GiB", "[transfer][large]") {
  constexpr uint64_t size = (uint64_t{4} << 30) + 4096;
  NEEDS(source(), {property(CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES) > size * 9 / 4, "9 GiB of free memory"});
  const Program program = built(R"(
    CP_KERNEL void stamp(CP_GLOBAL uint8_t* data) {
      const uint64_t i = 2 * cp_global_id(0);  // AMD's GPUs take fewer than 2^32 threads in one dimension.
      data[i] += (uint8_t)(i >> 31);
      data[i + 1] += (uint8_t)(i >> 31);
    })");
  const Buffer first(size);
  const Buffer second(size);
  ok(cpEnqueueFill(queue(), first.at(), "aeim", 4, size));
  ok(launch(queue(), get_kernel(program, "stamp"), shape(size / 512, 256), first.at()));
  ok(cpEnqueueCopy(queue(), second.at(), first.at(), size));
  same(second.bytes(0, 8), "aeimaeim");
  same(second.bytes((uint64_t{1} << 31) - 4, 8), "aeimbfjn");
  same(second.bytes((uint64_t{1} << 32) - 4, 8), "bfjncgko");
  same(second.bytes(size - 8, 8), "cgkocgko");
}

TEST_CASE("A fill and a copy larger than the caches are exact at any alignment", "[transfer]") {
  NEEDS(CP_FEATURE_EXECUTION);
  const std::string pattern = random_bytes(13);
  const size_t size = (size_t{40} << 20) / 13 * 13;
  const Buffer first(size + 10);
  const Buffer second(size + 10);
  ok(cpEnqueueFill(queue(), first.at(), ".", 1, first.size()));
  ok(cpEnqueueFill(queue(), second.at(), "-", 1, second.size()));
  ok(cpEnqueueFill(queue(), first.at(3), pattern.data(), pattern.size(), size));
  ok(cpEnqueueCopy(queue(), second.at(5), first.at(2), size + 2));
  std::string repeated = pattern;
  while (repeated.size() < size) repeated += repeated;
  same(second.bytes(), "-----." + repeated.substr(0, size) + ".---");
}
