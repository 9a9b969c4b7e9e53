#include "harness/data.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

namespace conformance {
namespace {

std::string_view bytes_of(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

template <class Range>
void compare(const Range& actual, const Range& expected, Where where) {
  INFO(where.file_name() << ':' << where.line());
  REQUIRE(actual.size() == expected.size());
  if (actual == expected) return;
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  FAIL_CHECK("item " << got - actual.begin() << " of " << actual.size() << " is " << +*got << ", not "
                     << +*wanted);
}

}  // namespace

Words random_words(size_t count, uint32_t seed) {
  Words words(count);
  uint64_t state = seed;
  for (uint32_t *word = words.data(), *end = word + count; word != end; ++word) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    *word = state >> 32;
  }
  return words;
}

std::string random_bytes(size_t count, uint32_t seed) {
  return std::string(bytes_of(random_words(count / 4 + 1, seed)).substr(0, count));
}

Words plus(Words words, uint32_t addend) {
  for (uint32_t& word : words) word += addend;
  return words;
}

void same(std::string_view actual, std::string_view expected, Where where) {
  compare(actual, expected, where);
}
void same(const Words& actual, const Words& expected, Where where) { compare(actual, expected, where); }

Buffer::Buffer(size_t size, size_t device_index, cp_memory_kind_t kind)
    : size_(size), device_index_(device_index) {
  const cp_memory_desc_t desc{.kind = kind,
                              .device = kind == CP_MEMORY_KIND_DEVICE ? device(device_index) : nullptr};
  ok(cpMemAlloc(context(), size, &desc, &pointer_));
}

Buffer::Buffer(const Words& words, size_t device_index) : Buffer(bytes_of(words).size(), device_index) {
  write(bytes_of(words));
}

Buffer::~Buffer() {
  wait_for_queues();
  cpMemFree(context(), pointer_);
}

void Buffer::write(std::string_view bytes) const {
  ok(cpEnqueueCopy(queue(device_index_), pointer_, bytes.data(), bytes.size()));
  ok(cpQueueWait(queue(device_index_)));
}

std::string Buffer::bytes(size_t offset, size_t count) const {
  std::string read(count, '?');
  ok(cpEnqueueCopy(queue(device_index_), read.data(), at(offset), count));
  ok(cpQueueWait(queue(device_index_)));
  return read;
}

Words Buffer::words() const {
  Words read(size_ / sizeof(uint32_t));
  std::memcpy(read.data(), bytes().data(), bytes_of(read).size());
  return read;
}

cp_launch_desc_t shape(uint32_t blocks, uint32_t threads, uint32_t shared_bytes) {
  return {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .shared_bytes = shared_bytes};
}

cp_launch_desc_t covering(uint64_t threads) { return shape((threads + 127) / 128, 128); }

void check_adds(cp_kernel_handle_t kernel, size_t device_index, Where where) {
  constexpr uint64_t count = 5000;
  const Words values = random_words(count, where.line());
  const Buffer in(values, device_index);
  const Buffer out(Words(count), device_index);
  ok(launch(queue(device_index), kernel, covering(count), in.at(), out.at(), 7U, count), where);
  same(out.words(), plus(values, 7), where);
}

uint32_t result_of(cp_kernel_handle_t kernel, size_t device_index) {
  const Buffer out(Words{0xDEAD}, device_index);
  ok(launch(queue(device_index), kernel, shape(1, 1), out.at()));
  return out.words()[0];
}

uint64_t patience() {
  return uint64_t{1} << (property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_CPU ? 33 : 23);
}

uint32_t cooperative_blocks(cp_kernel_handle_t kernel) {
  uint32_t per_unit = 1;
  if (has(CP_FEATURE_OCCUPANCY)) ok(cpKernelGetOccupancy(kernel, device(), 1, 0, &per_unit));
  return per_unit * property(CP_DEVICE_PROPERTY_COMPUTE_UNITS);
}

Gate::Gate(cp_queue_handle_t held) : held_(held) {
  const auto block = [](void* data) {
    Gate& gate = *static_cast<Gate*>(data);
    std::unique_lock lock(gate.mutex_);
    gate.opened_.wait_for(lock, std::chrono::seconds(10), [&] { return gate.open_; });
  };
  if (holds_) ok(cpEnqueueHostFunction(held, block, this));
}

Gate::~Gate() {
  open();
  cpQueueWait(held_);
}

void Gate::open() {
  const std::scoped_lock lock(mutex_);
  open_ = true;
  opened_.notify_all();
}

bool Gate::linger() const {
  if (holds_) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  return holds_;
}

void check_waits(Gate& gate, const std::function<cp_result_t()>& call) {
  std::future<cp_result_t> result = std::async(std::launch::async, call);
  if (gate.linger()) CHECK(result.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
  gate.open();
  CHECK(result.get() == CP_RESULT_SUCCESS);
}

Scratch::Scratch() : path_(std::filesystem::temp_directory_path() / "cp-conformance-XXXXXX") {
  REQUIRE(mkdtemp(path_.data()) != nullptr);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& contents) const {
  std::string file = path_ + '/' + name;
  REQUIRE((std::ofstream(file, std::ios::binary) << contents << std::flush).good());
  return file;
}

Setting::Setting(const char* name, const std::string& value) : name_(name) {
  if (const char* earlier = std::getenv(name)) earlier_ = earlier;
  setenv(name, value.c_str(), 1);
}

Setting::~Setting() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }

}  // namespace conformance
