#include "runtime/transfer/staging.hpp"

namespace cp::runtime {
namespace {

constexpr size_t buffer_bytes = size_t{8} << 20;

std::shared_ptr<char> allocate_buffer(Runtime& runtime) {
  const auto free = [&runtime](char* buffer) {
    finish("freeing a staging buffer", [&] { runtime.free(CP_MEMORY_KIND_PINNED, buffer, buffer_bytes); });
  };
  return {static_cast<char*>(runtime.allocate(CP_MEMORY_KIND_PINNED, buffer_bytes, 0)), free};
}

}  // namespace

void Mover::copy(Queue& queue, const Rows& to, const Rows& from) const {
  if (!kernels) return queue.copy(to, from);
  for (size_t y = 0; y < to.height; ++y) kernels->copy(queue, to.row(y), from.row(y), to.width);
}

void Mover::fill(Queue& queue, const Rows& to, std::string_view pattern) const {
  if (!kernels) return queue.fill(to, pattern);
  for (size_t y = 0; y < to.height; ++y) kernels->fill(queue, to.row(y), pattern, to.width);
}

Queue& Staging::turn_to(uint32_t device) {
  if (device == current_->index()) return *current_;
  if (device != owner_.index() && !helpers_[device])
    helpers_[device] = Ref<Queue>::adopt(context_.runtime(device)->create_queue(context_, device));
  Queue& next = device == owner_.index() ? owner_ : *helpers_[device];
  next.wait_for(*Ref<Event>::adopt(current_->record(0)));
  return *(current_ = &next);
}

void Staging::excursion(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  try {
    work();
    turn_to(owner_.index());
  } catch (...) {
    // Wait for the helper queue, since the caller may free the memory as soon as the owner is idle.
    finish("waiting for a transfer that failed", [&] { std::exchange(current_, &owner_)->wait(); });
    throw;
  }
}

void Staging::run_on(uint32_t device, const std::function<void(Queue&)>& work) {
  excursion([&] { work(turn_to(device)); });
}

void Staging::copy(const Rows& to, const Rows& from, const Mover& reader, const Mover& writer) {
  excursion([&] {
    if (!buffer_) buffer_ = context_.in_flight().share(allocate_buffer(*context_.runtime(0)));
    owner_.keep_for_capture(context_, buffer_);
    const size_t rows_at_once = std::max<size_t>(buffer_bytes / to.width, 1);
    for (size_t y = 0; y < to.height; y += rows_at_once) {
      for (size_t x = 0; x < to.width; x += buffer_bytes) {
        const size_t width = std::min(to.width - x, buffer_bytes);
        const size_t height = std::min(to.height - y, rows_at_once);
        const auto piece_of = [&](const Rows& rows) {
          return Rows{rows.row(y) + x, height > 1 ? rows.pitch : width, width, height};
        };
        const Rows staged{buffer_.get(), width, width, height};
        reader.copy(turn_to(reader.device), staged, piece_of(from));
        writer.copy(turn_to(writer.device), piece_of(to), staged);
      }
    }
  });
}

}  // namespace cp::runtime
