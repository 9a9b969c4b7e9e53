#include "level_zero/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/transfer/doubling.hpp"

namespace cp::level_zero {
namespace {

runtime::Rows range(char* start, size_t size) { return {start, size, size, 1}; }

// `source` owns what is read, if that is the adapter's own memory.
void append_copy(List& list, const runtime::Rows& to, const runtime::Rows& from,
                 const std::shared_ptr<char>& source = nullptr) {
  // A region counts in 32 bits.
  if (to.height == 1 || std::max(to.pitch, from.pitch) > UINT32_MAX / to.height) {
    for (size_t y = 0; y < to.height; ++y) {
      list.append("copying",
                  [=](ze_command_list_handle_t own) {
                    return ze.CommandListAppendMemoryCopy(own, to.row(y), from.row(y), to.width, nullptr, 0,
                                                          nullptr);
                  },
                  {.object = source});
    }
    return;
  }
  const ze_copy_region_t region{0, 0, 0, static_cast<uint32_t>(to.width), static_cast<uint32_t>(to.height),
                                1};
  list.append("copying rows",
              [=](ze_command_list_handle_t own) {
                return ze.CommandListAppendMemoryCopyRegion(
                    own, to.start, &region, to.pitch, to.pitch * to.height, from.start, &region, from.pitch,
                    from.pitch * from.height, nullptr, 0, nullptr);
              },
              {});
}

// The pattern's size is a power of two. Intel's driver counts parts of a fill in 32 bits, and so would put
// the end of one of over 4 GiB in the wrong place, and cut one of 16 GiB short.
void append_fill(List& list, char* start, size_t size, std::string_view pattern) {
  constexpr size_t longest = size_t{2} << 30;
  for (size_t done = 0; done < size; done += longest) {
    const auto command = [=, bytes = std::string(pattern)](ze_command_list_handle_t own) {
      return ze.CommandListAppendMemoryFill(own, start + done, bytes.data(), bytes.size(),
                                            std::min(longest, size - done), nullptr, 0, nullptr);
    };
    list.append("filling", command, {});
  }
}

}  // namespace

// Pageable memory never goes to the driver. Intel's keeps such ranges mapped for a list's lifetime, and has
// crashed on a later range that overlaps one.
const Device* Transfers::carrier_of(const void* memory) const {
  const cp_memory_info_t info = memory_.describe(memory);
  if (info.kind == CP_MEMORY_KIND_PAGEABLE) return nullptr;
  const Device* owner = info.device ? &runtime::selected<Device>(info.device) : nullptr;
  return !owner || runtime_.device().reaches(*owner) ? &runtime_.device() : owner;
}

void Transfers::copy(const runtime::Rows& to, const runtime::Rows& from) {
  const Device* writer = carrier_of(to.start);
  const Device* reader = carrier_of(from.start);
  if (writer == &runtime_.device() && reader == writer) return append_copy(list_, to, from);
  list_.wait();
  if (writer == reader) return copy_now(writer, to, from);
  copy_in_stages(to, writer, from, reader);
}

void Transfers::copy_now(const Device* carrier, const runtime::Rows& to, const runtime::Rows& from) {
  if (!carrier) {
    for (size_t y = 0; y < to.height; ++y) std::memcpy(to.row(y), from.row(y), to.width);
    return;
  }
  List& list = carrier == &runtime_.device() ? list_ : runtime_.service_list(*carrier);
  append_copy(list, to, from);
  list.wait();
}

void Transfers::copy_in_stages(const runtime::Rows& to, const Device* writer, const runtime::Rows& from,
                               const Device* reader) {
  constexpr size_t capacity = 2 << 20;
  const std::scoped_lock lock(staging_mutex_);
  if (!staging_) staging_ = runtime_.pinned(capacity);
  const size_t most_rows = std::max<size_t>(1, capacity / to.width);
  for (size_t y = 0; y < to.height; y += most_rows) {
    for (size_t x = 0; x < to.width; x += capacity) {
      const size_t width = std::min(capacity, to.width - x);
      const runtime::Rows stage{staging_.get(), width, width, std::min(most_rows, to.height - y)};
      copy_now(reader, stage, {from.row(y) + x, from.pitch, width, stage.height});
      copy_now(writer, {to.row(y) + x, to.pitch, width, stage.height}, stage);
    }
  }
}

void Transfers::fill_row(char* start, size_t size, std::string_view pattern) {
  const Device& own = runtime_.device();
  if (carrier_of(start) == &own && std::has_single_bit(pattern.size()) &&
      pattern.size() <= own.facts().longest_fill_pattern &&
      reinterpret_cast<uintptr_t>(start) % pattern.size() == 0) {
    return append_fill(list_, start, size, pattern);
  }
  // Any other fill starts from a piece made here, and doubles it.
  constexpr size_t longest_piece = 64 << 10;
  const size_t first = std::min(size, longest_piece - longest_piece % pattern.size());
  const std::shared_ptr<char> piece = runtime_.pinned(first);
  runtime::fill_on_host(range(piece.get(), first), pattern);
  if (carrier_of(start) == &own) {
    append_copy(list_, range(start, first), range(piece.get(), first), piece);
  } else {
    copy(range(start, first), range(piece.get(), first));
  }
  runtime::repeat_bytes(start, first, size,
                        [&](const runtime::Rows& into, const runtime::Rows& from) { copy(into, from); });
}

void Transfers::fill(const runtime::Rows& to, std::string_view pattern) {
  // Not every driver's fill takes registered memory.
  const cp_memory_kind_t kind = memory_.describe(to.start).kind;
  if (kind == CP_MEMORY_KIND_PAGEABLE || kind == CP_MEMORY_KIND_REGISTERED) {
    list_.wait();
    return runtime::fill_on_host(to, pattern);
  }
  fill_row(to.start, to.width, pattern);
  runtime::repeat_first_row(to,
                            [&](const runtime::Rows& into, const runtime::Rows& from) { copy(into, from); });
}

}  // namespace cp::level_zero
