// HIP's calls about memory.
#include "state.hpp"

namespace cp::hip {
namespace {

using Kind = Range::Kind;
using stand_in::range_at;

Result allocate(void** pointer, size_t size, Kind kind) {
  return result_of([&] { *pointer = stand_in::allocate(size, kind, current_device()); });
}

Result release(void* pointer, std::initializer_list<Kind> kinds) {
  return result_of([&] { stand_in::release(pointer, kinds); });
}

void require_managed(const void* pointer, size_t size, int device) {
  stand_in::require_managed(pointer, size);
  if (device != host_location) require_device(device);
}

bool is_pinned_or_managed(const void* pointer) {
  const auto range = range_at(pointer);
  return range && !range->on_device();
}

Result set(void* pointer, unsigned word, unsigned word_size, size_t count, Stream* stream) {
  const FillNode fill{.start = pointer, .word_size = word_size, .height = 1, .word = word, .width = count};
  return result_of([&] { stream_of_current_device(stream).submit(fill_node(fill)); });
}

}  // namespace

stand_in::Stream::Node fill_node(const FillNode& fill) {
  rule(fill.height == 1, invalid_value, "a fill has several rows");
  return stand_in::fill_node(fill.start, fill.word, fill.word_size, fill.width);
}

stand_in::Stream::Node copy_node(const CopyNode& copy) {
  rule(copy.direction == any_direction && copy.extent[2] == 1, invalid_value,
       "a copy names its direction, or has several layers");
  const stand_in::Stream::Node node = stand_in::copy_node(
      {copy.to.start, copy.to.pitch, copy.from.start, copy.from.pitch, copy.extent[0], copy.extent[1]});
  const bool waits = is_pinned_or_managed(copy.to.start) && is_pinned_or_managed(copy.from.start);
  // ROCm makes such a copy in the thread that enqueues it, or that launches its graph.
  return [=](stand_in::Stream& stream) {
    node(stream);
    if (waits) stream.wait();
  };
}

bool stand_in_is_uncached(const void* pointer) { return range_at(pointer).value_or(Range{}).uncached; }

Result hipMemGetInfo(size_t* free, size_t* total) {
  *free = stand_in::free_bytes(current_device());
  *total = stand_in::device_bytes;
  return success;
}

Result hipMalloc(void** pointer, size_t size) { return allocate(pointer, size, Kind::device); }
Result hipFree(void* pointer) { return release(pointer, {Kind::device, Kind::managed}); }
Result hipHostFree(void* pointer) { return release(pointer, {Kind::pinned}); }

Result hipExtMallocWithFlags(void** pointer, size_t size, unsigned flags) {
  return result_of([&] {
    rule(flags == uncached || flags == fine_grained, invalid_value, "no such kind of memory");
    // Only these kinds are coherent while kernels run, so only they may be exported.
    *pointer = stand_in::allocate_exportable(size, current_device(), flags == uncached);
  });
}

Result hipMallocManaged(void** pointer, size_t size, unsigned flags) {
  return flags == managed_alloc_flags ? allocate(pointer, size, Kind::managed) : invalid_value;
}

Result hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return flags == host_alloc_flags ? allocate(pointer, size, Kind::pinned) : invalid_value;
}

Result hipHostRegister(void* pointer, size_t size, unsigned flags) {
  return result_of([&] {
    rule(pointer && size && flags < 16, invalid_value, "an empty range, or unknown flags");
    stand_in::add_range({static_cast<char*>(pointer), size, Kind::registered, current_device()});
  });
}

Result hipHostUnregister(void* pointer) { return release(pointer, {Kind::registered}); }

Result hipHostGetDevicePointer(void** alias, void* pointer, unsigned flags) {
  return result_of([&] {
    const auto range = range_at(pointer);
    rule(flags == 0 && range && !range->on_device(), invalid_value, "the host memory is not mapped");
    *alias = pointer;
  });
}

Result hipPointerGetAttributes(PointerAttributes* attributes, const void* pointer) {
  if (!pointer) return invalid_value;
  const auto range = range_at(pointer);
  const bool managed = range && range->kind == Kind::managed;
  const int type = !range               ? unregistered_memory
                   : managed            ? migrating_memory
                   : range->on_device() ? device_memory
                                        : host_memory;
  *attributes = {.type = type,
                 .device = range ? range->device : -2,
                 .host_pointer = is_pinned_or_managed(pointer) ? const_cast<void*>(pointer) : nullptr,
                 .is_managed = managed};
  return success;
}

Result hipPointerGetAttribute(void* value, int attribute, void* pointer) {
  const auto range = range_at(pointer);
  if (!range || attribute != range_start) return invalid_value;
  *static_cast<void**>(value) = range->start;
  return success;
}

Result hipMemGetAddressRange(void** base, size_t* size, void* pointer) {
  const auto range = range_at(pointer);
  if (!range) return not_found;
  *base = range->kind == Kind::registered ? nullptr : range->start;  // As in ROCm 6.
  *size = range->size;
  return success;
}

Result hipMemAdvise(const void* pointer, size_t size, int advice, int device) {
  return result_of([&] {
    rule(advice >= set_read_mostly && advice <= unset_accessed_by, invalid_value, "no such advice");
    require_managed(pointer, size, device);
  });
}

Result hipMemPrefetchAsync(const void* pointer, size_t size, int device, Stream* stream) {
  return result_of([&] {
    require_managed(pointer, size, device);
    rule(stream || device == host_location || device == current_device(), invalid_value,
         "a prefetch on the default stream moves to that of the peer");
    stream_of_current_device(stream).enqueue([] {});
  });
}

Result hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                        size_t height, int direction, Stream* handle) {
  const CopyNode copy{.from = {.start = const_cast<void*>(from), .pitch = from_pitch},
                      .to = {.start = to, .pitch = to_pitch},
                      .extent = {width, height, 1},
                      .direction = direction};
  return result_of([&] { stream_of_current_device(handle).submit(copy_node(copy)); });
}

Result hipMemcpyAsync(void* to, const void* from, size_t size, int direction, Stream* stream) {
  return hipMemcpy2DAsync(to, size, from, size, size, 1, direction, stream);
}

Result hipMemsetD8Async(void* pointer, unsigned char value, size_t count, Stream* stream) {
  return set(pointer, value, sizeof value, count, stream);
}

Result hipMemsetD16Async(void* pointer, unsigned short value, size_t count, Stream* stream) {
  return set(pointer, value, sizeof value, count, stream);
}

Result hipMemsetD32Async(void* pointer, int value, size_t count, Stream* stream) {
  return set(pointer, value, sizeof value, count, stream);
}

}  // namespace cp::hip
