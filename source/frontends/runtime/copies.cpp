// Copies and fills, of one to three dimensions.
#include <algorithm>
#include <cstring>

#include "frontends/runtime/memory.hpp"
#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {
namespace {

// An asynchronous copy of up to this much pageable memory goes through a buffer. A larger one waits.
constexpr size_t most_bytes_to_stage = size_t{1} << 20;

bool is_empty(const cudaExtent& extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}
bool is_one_row(const cudaExtent& extent) { return extent.height == 1 && extent.depth == 1; }

bool is_on_host(cp_memory_kind_t kind) {
  return kind != CP_MEMORY_KIND_DEVICE && kind != CP_MEMORY_KIND_MANAGED;
}

void require_direction(cudaMemcpyKind kind) {
  constexpr unsigned no_compute_units_of_hip = 1024;  // A copy between devices.
  const unsigned number = kind;
  require(number <= cudaMemcpyDefault || number == no_compute_units_of_hip, cudaErrorInvalidMemcpyDirection);
}

Copy::Side side_of(const cudaPitchedPtr& memory, const cudaPos& place, const cudaExtent& extent) {
  if (is_empty(extent)) return {};
  require(memory.ptr != nullptr);
  require(is_one_row(extent) || (place.x <= memory.pitch && extent.width <= memory.pitch - place.x),
          cudaErrorInvalidPitchValue);
  require((extent.depth == 1 && place.z == 0) ||
          (place.y <= memory.ysize && extent.height <= memory.ysize - place.y));
  const size_t slice_pitch = memory.pitch * memory.ysize;
  return {static_cast<char*>(memory.ptr) + place.z * slice_pitch + place.y * memory.pitch + place.x,
          memory.pitch, slice_pitch};
}

Copy::Side side_of(const void* start, size_t pitch, size_t width, size_t height) {
  require(width <= pitch || height == 0, cudaErrorInvalidPitchValue);
  return side_of({const_cast<void*>(start), pitch, width, height}, {}, {width, height, 1});
}

Copy copy_of_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                  cudaMemcpyKind kind) {
  require_direction(kind);
  return {side_of(to, to_pitch, width, height), side_of(from, from_pitch, width, height), {width, height, 1}};
}

Fill fill_of_bytes(const cudaPitchedPtr& to, int value, const cudaExtent& extent) {
  require(is_empty(extent) || extent.height == 1 || extent.width <= to.pitch);
  return {side_of(to, {}, extent), extent, static_cast<uint32_t>(value)};
}

Fill fill_of_rows(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_of_bytes({to, pitch, width, height}, value, {width, height, 1});
}

// Slices that follow each other with no gap are just more rows.
bool is_seamless(const Copy::Side& side, const cudaExtent& extent) {
  return side.slice_pitch == side.pitch * extent.height;
}

// CUDA leaves the result open, and NVIDIA's GPUs copy. libcp refuses, so the bytes go through a third place.
void copy_overlapping(cp_queue_handle_t queue, const Copy& copy) {
  const Buffer<char> between(machine().context, copy.extent.width, {.kind = CP_MEMORY_KIND_PINNED});
  check(cpEnqueueCopy(queue, between.data(), copy.from.start, between.size()));
  check(cpEnqueueCopy(queue, copy.to.start, between.data(), between.size()));
}

bool overlaps(const Copy& copy) {
  const auto [low, high] = std::minmax(copy.to.start, copy.from.start);
  return is_one_row(copy.extent) && low != high && static_cast<size_t>(high - low) < copy.extent.width;
}

// Lets the caller reuse a pageable source at once, with no wait for the stream.
void copy_through_buffer(cp_queue_handle_t queue, const Copy& copy) {
  const size_t size = copy.extent.width;
  const cp_memory_desc_t desc{.kind = CP_MEMORY_KIND_PINNED};
  const auto free_in_order = [queue](void* buffer) { cpEnqueueFree(queue, buffer); };
  const std::unique_ptr<void, decltype(free_in_order)> buffer(
      fetch<void*>(cpMemAlloc, context(), size, &desc), free_in_order);
  std::memcpy(buffer.get(), copy.from.start, size);
  check(cpEnqueueCopy(queue, copy.to.start, buffer.get(), size));
}

void copy_volume(const cudaMemcpy3DParms& given, cudaStream_t handle, bool wait) {
  given.srcArray || given.dstArray ? copy_with_array(given, handle) : copy(copy_of(given), handle, wait);
}

cudaMemcpy3DParms without_devices(const cudaMemcpy3DPeerParms& given) {
  for (const int device : {given.srcDevice, given.dstDevice}) device_numbered(device);
  return {given.srcArray, given.srcPos, given.srcPtr, given.dstArray,
          given.dstPos,   given.dstPtr, given.extent, cudaMemcpyDefault};
}

cudaMemcpy3DPeerParms peer_row(void* to, int to_device, const void* from, int from_device, size_t size) {
  return {.srcPtr = {const_cast<void*>(from), size, size, 1},
          .srcDevice = from_device,
          .dstPtr = {to, size, size, 1},
          .dstDevice = to_device,
          .extent = {size, 1, 1}};
}

}  // namespace

Copy copy_of(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return copy_of_rows(to, size, from, size, size, 1, kind);
}

Copy copy_of(const cudaMemcpy3DParms& given) {
  require_direction(given.kind);
  if (given.srcArray || given.dstArray)
    refuse(cudaErrorNotSupported, "a graph cannot hold a copy of an array");
  return {side_of(given.dstPtr, given.dstPos, given.extent),
          side_of(given.srcPtr, given.srcPos, given.extent), given.extent};
}

Fill fill_of(const cudaMemsetParams& given) {
  require(given.elementSize == 1 || given.elementSize == 2 || given.elementSize == 4);
  require(given.width <= SIZE_MAX / given.elementSize);
  Fill made = fill_of_rows(given.dst, given.pitch, static_cast<int>(given.value),
                           given.width * given.elementSize, given.height);
  made.pattern_size = given.elementSize;
  return made;
}

void enqueue(cp_queue_handle_t queue, const Device& /*device*/, const Copy& copy) {
  const auto& [to, from, extent] = copy;
  if (is_empty(extent) || (to.start == from.start && (is_one_row(extent) || to.pitch == from.pitch))) return;
  if (is_one_row(extent)) return check(cpEnqueueCopy(queue, to.start, from.start, extent.width));
  const size_t together = is_seamless(to, extent) && is_seamless(from, extent) ? extent.depth : 1;
  for (size_t z = 0; z < extent.depth; z += together) {
    const cp_copy_2d_desc_t desc{
        nullptr,      to.start + z * to.slice_pitch, to.pitch, from.start + z * from.slice_pitch, from.pitch,
        extent.width, extent.height * together};
    check(cpEnqueueCopy2D(queue, &desc));
  }
}

void enqueue(cp_queue_handle_t queue, const Device& /*device*/, const Fill& fill) {
  const auto& [to, extent, value, pattern_size] = fill;
  if (is_empty(extent)) return;
  if (is_one_row(extent)) return check(cpEnqueueFill(queue, to.start, &value, pattern_size, extent.width));
  const size_t together = is_seamless(to, extent) ? extent.depth : 1;
  for (size_t z = 0; z < extent.depth; z += together) {
    const cp_fill_2d_desc_t desc{nullptr,      to.start + z * to.slice_pitch, to.pitch, &value, pattern_size,
                                 extent.width, extent.height * together};
    check(cpEnqueueFill2D(queue, &desc));
  }
}

// As in CUDA: a copy within device memory never waits, one within host memory always does, and no other uses
// pageable memory after it has returned.
void copy(const Copy& copy, cudaStream_t handle, bool wait, VariableSide variable) {
  Stream& stream = stream_of(handle);
  if (is_empty(copy.extent)) return;
  if (stream.capturing && !wait) return submit(stream, copy);
  const cp_memory_kind_t to = variable == VariableSide::to ? CP_MEMORY_KIND_MANAGED : kind_of(copy.to.start);
  const cp_memory_kind_t from =
      variable == VariableSide::from ? CP_MEMORY_KIND_MANAGED : kind_of(copy.from.start);
  if (to == CP_MEMORY_KIND_DEVICE && from == CP_MEMORY_KIND_DEVICE) wait = false;
  if (is_on_host(to) && is_on_host(from)) wait = true;
  const bool staged = !wait && from == CP_MEMORY_KIND_PAGEABLE && to != CP_MEMORY_KIND_PAGEABLE &&
                      is_one_row(copy.extent) && copy.extent.width <= most_bytes_to_stage;
  if (!staged && (to == CP_MEMORY_KIND_PAGEABLE || from == CP_MEMORY_KIND_PAGEABLE)) wait = true;
  in_order(stream, [&](cp_queue_handle_t queue) {
    if (staged) return copy_through_buffer(queue, copy);
    overlaps(copy) ? copy_overlapping(queue, copy) : enqueue(queue, *stream.device, copy);
  });
  if (wait) check(cpQueueWait(stream.queue.get()));
}

void fill(const Fill& fill, cudaStream_t handle, bool wait) {
  Stream& stream = stream_of(handle);
  if (is_empty(fill.extent)) return;
  submit(stream, fill);
  if (wait && !stream.capturing && kind_of(fill.to.start) != CP_MEMORY_KIND_DEVICE) synchronize(stream);
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return answer([&] { copy(copy_of(to, from, size, kind), nullptr, true); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return answer([&] { copy(copy_of(to, from, size, kind), stream, false); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return answer(
      [&] { copy(copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind), nullptr, true); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return answer(
      [&] { copy(copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind), stream, false); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* given) {
  return answer([&] { copy_volume(at(given), nullptr, true); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t stream) {
  return answer([&] { copy_volume(at(given), stream, false); });
}

// It comes after the work of both devices, and before their later work.
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* given) {
  return answer([&] {
    for (const int device : {at(given).srcDevice, given->dstDevice}) wait_for(device_numbered(device));
    copy_volume(without_devices(*given), nullptr, true);
    synchronize(stream_of(nullptr));
  });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* given, cudaStream_t stream) {
  return answer([&] { copy_volume(without_devices(at(given)), stream, false); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  const cudaMemcpy3DPeerParms row = peer_row(to, to_device, from, from_device, size);
  return cudaMemcpy3DPeer(&row);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
  const cudaMemcpy3DPeerParms row = peer_row(to, to_device, from, from_device, size);
  return cudaMemcpy3DPeerAsync(&row, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t size) { return cudaMemset2D(to, size, value, size, 1); }

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return cudaMemset2DAsync(to, size, value, size, 1, stream);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return answer([&] { fill(fill_of_rows(to, pitch, value, width, height), nullptr, true); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return answer([&] { fill(fill_of_rows(to, pitch, value, width, height), stream, false); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return answer([&] { fill(fill_of_bytes(to, value, extent), nullptr, true); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return answer([&] { fill(fill_of_bytes(to, value, extent), stream, false); });
}
