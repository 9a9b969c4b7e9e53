#include "runtime/transfer/transfer_kernels.hpp"

#include "embedded/transfer_source.hpp"
#include "generated/runtime_api.hpp"
#include "runtime/memory/ranges.hpp"
#include "runtime/program/kernel.hpp"

namespace cp::runtime {
namespace {

constexpr size_t line_bytes = 16;                  // A "line" is what one thread moves at a time.
constexpr size_t block_threads = longest_pattern;  // A fill needs a thread for each byte of its period.
constexpr size_t most_blocks = size_t{1} << 22;    // HIP counts a grid's threads in 32 bits.

ImageView source_image() {
  static constexpr cp_image_view_t view{"libcp-transfers.cu", CP_FORMAT_SOURCE,
                                        embedded::transfer_source.data(), embedded::transfer_source.size()};
  return {ImageView(), &view};
}

// Refuses a policy that the device lacks; the build would too, but slowly and in terms of operands. A side
// with best_effort is left to the build, which takes the nearest policy.
void require_offered(const Device& device, const policy::Policy& policy) {
  const policy::Policy offered = policies_of(device, false);
  if (!(policy.load & CP_ACCESS_BEST_EFFORT))
    narrow(policy.load, offered.load, device, "loads", "any memory");
  if (!(policy.store & CP_ACCESS_BEST_EFFORT))
    narrow(policy.store, offered.store, device, "stores", "any memory");
}

// A range split into a head, whole aligned lines of the destination, and a tail. Head and tail are its edges.
struct Split {
  // `margin` bytes at each end stay out of the lines.
  Split(const void* start, size_t size, size_t margin)
      : head(std::min(size, margin + -(address_of(start) + margin) % line_bytes)),
        lines((size - std::min(size, head + margin)) / line_bytes),
        tail(head + lines * line_bytes),
        edge_bytes(size - lines * line_bytes) {}

  uint64_t head;
  uint64_t lines;
  uint64_t tail;  // The offset at which the tail starts.
  uint64_t edge_bytes;
};

// Calls `launch(first line, count, blocks)` for grids that cover the lines.
template <class Launch>
void for_grids(uint64_t lines, uint64_t lines_in_block, Launch launch) {
  for (uint64_t first = 0; first < lines; first += most_blocks * lines_in_block) {
    const uint64_t count = std::min(lines - first, most_blocks * lines_in_block);
    launch(first, count, (count + lines_in_block - 1) / lines_in_block);
  }
}

}  // namespace

TransferKernels::TransferKernels(Context& context, uint32_t device, const policy::Policy& policy)
    : program_(Ref<Program>::make(context, std::vector{source_image()}, std::vector<Ref<Program>>{})),
      // A CPU runs a block's threads in turn, so with one round it writes memory in order.
      fill_rounds_(context.device(device).info().type == CP_DEVICE_TYPE_CPU ? 1 : 16) {
  require_offered(context.device(device), policy);
  std::vector<std::string> rules;
  if (policy::requests(policy.store))
    rules.push_back("*:0=" + policy::to_string(policy::Policy{.store = policy.store}));
  if (policy::requests(policy.load))
    rules.push_back("copy_*:1=" + policy::to_string(policy::Policy{.load = policy.load}));
  const std::vector<const char*> lines = c_strings(rules);
  const std::string option = cat("-DROUNDS=", fill_rounds_);
  const char* const options = option.c_str();
  const cp_build_desc_t desc{.device_count = 1,
                             .devices = &context.devices()[device],
                             .option_count = 1,
                             .options = &options,
                             .policy_count = static_cast<uint32_t>(rules.size()),
                             .policies = lines.data()};
  api::program_build(*program_, 1, &desc);
  if (context.device(device).offline()) return;
  build_ = program_->build_for(device);
  copy_lines_ = program_->kernel("copy_lines").function(device).get();
  copy_shifted_ = program_->kernel("copy_shifted").function(device).get();
  copy_edges_ = program_->kernel("copy_edges").function(device).get();
  fill_lines_ = program_->kernel("fill_lines").function(device).get();
  fill_edges_ = program_->kernel("fill_edges").function(device).get();
}

template <class... Arguments>
void TransferKernels::launch(Queue& queue, Function* function, size_t blocks, size_t threads,
                             const Arguments&... arguments) {
  const void* const pointers[] = {&arguments...};
  queue.launch(*function, {.grid = {static_cast<uint32_t>(blocks), 1, 1},
                           .block = {static_cast<uint32_t>(threads), 1, 1},
                           .argument_count = sizeof...(arguments),
                           .arguments = pointers});
}

void TransferKernels::copy(Queue& queue, char* to, const char* from, size_t size) const {
  // Shifted lines are read as aligned words, none of which may leave the source.
  const bool shifted = (address_of(to) - address_of(from)) % line_bytes != 0;
  const Split split(to, size, shifted ? sizeof(uint64_t) : 0);
  for_grids(split.lines, block_threads, [&](uint64_t first, uint64_t count, uint64_t blocks) {
    const size_t offset = split.head + first * line_bytes;
    if (!shifted) return launch(queue, copy_lines_, blocks, block_threads, to + offset, from + offset, count);
    const uint32_t skew = address_of(from + offset) % sizeof(uint64_t);
    launch(queue, copy_shifted_, blocks, block_threads, to + offset, from + offset - skew, count, skew * 8);
  });
  if (split.edge_bytes) launch(queue, copy_edges_, 1, split.edge_bytes, to, from, split.head, split.tail);
}

void TransferKernels::fill(Queue& queue, char* to, std::string_view pattern, size_t size) const {
  std::array<char, longest_pattern + line_bytes> repeated{};
  for (size_t i = 0; i < repeated.size(); ++i) repeated[i] = pattern[i % pattern.size()];
  const auto period = static_cast<uint32_t>(pattern.size());
  const Split split(to, size, 0);
  const size_t threads = block_threads / period * period;
  for_grids(split.lines, threads * fill_rounds_, [&](uint64_t first, uint64_t count, uint64_t blocks) {
    launch(queue, fill_lines_, blocks, threads, to + split.head + first * line_bytes, repeated, period,
           static_cast<uint32_t>(split.head), count);
  });
  if (split.edge_bytes)
    launch(queue, fill_edges_, 1, split.edge_bytes, to, repeated, period, split.head, split.tail);
}

TransferBuilds::TransferBuilds(const Context& context) : twin_(Ref<Context>::adopt(context.make_twin())) {}

const TransferKernels& TransferBuilds::get(uint32_t device, const policy::Policy& policy) {
  const std::tuple key{device, policy.load, policy.store};
  std::unique_lock lock(mutex_);
  if (const auto found = builds_.find(key); found != builds_.end()) return found->second;
  lock.unlock();  // A build takes a while, and other threads' transfers need not wait for it.
  const TransferKernels built(*twin_, device, policy);
  const std::scoped_lock again(mutex_);
  return builds_.try_emplace(key, built).first->second;
}

}  // namespace cp::runtime
