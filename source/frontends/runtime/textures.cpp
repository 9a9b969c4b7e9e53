// Arrays and texture objects, which are the NVIDIA driver's own.
#include <algorithm>
#include <bit>

#include "frontends/runtime/handles.hpp"
#include "frontends/runtime/memory.hpp"
#include "frontends/runtime/nvidia_driver.hpp"
#include "frontends/runtime/stream.hpp"
#include "frontends/runtime/texture_layouts.hpp"

namespace cp::runtime_api {
namespace {

constexpr const char* subject = "arrays and textures";

struct Array {
  size_t element_bytes() const { return (channels.x + channels.y + channels.z + channels.w) / 8; }

  Device& device;
  cudaChannelFormatDesc channels;
  cudaExtent extent;
  void* native = nullptr;
};

using Arrays = Handles<cudaArray_t, Array, cudaErrorInvalidValue>;

// One, two or four channels of one size.
DriverFormat format_of(const cudaChannelFormatDesc& desc) {
  const unsigned channels = desc.z ? 4 : desc.y ? 2 : 1;
  const int second = channels > 1 ? desc.x : 0;
  const int others = channels > 2 ? desc.x : 0;
  require(desc.y == second && desc.z == others && desc.w == others &&
              (desc.x == 8 || desc.x == 16 || desc.x == 32) && desc.f <= cudaChannelFormatKindFloat &&
              (desc.f != cudaChannelFormatKindFloat || desc.x > 8),
          cudaErrorInvalidChannelDescriptor);
  const unsigned step = std::countr_zero(static_cast<unsigned>(desc.x / 8));
  const unsigned format = desc.f == cudaChannelFormatKindFloat    ? 0x10 * step
                          : desc.f == cudaChannelFormatKindSigned ? 8 + step
                                                                  : 1 + step;
  return {format, channels};
}

DriverCopy::Side side_of(const Array* array, const cudaPitchedPtr& memory, const cudaPos& place) {
  require(!array != !memory.ptr);
  if (array) {
    return {.x_bytes = place.x,
            .y = place.y,
            .z = place.z,
            .memory = DriverCopy::in_array,
            .array = array->native};
  }
  return {.x_bytes = place.x,
          .y = place.y,
          .z = place.z,
          .memory = DriverCopy::anywhere,
          .address = memory.ptr,
          .pitch = memory.pitch,
          .height = memory.ysize};
}

std::shared_ptr<Array> array_or_null(cudaArray_t handle) { return handle ? Arrays::find(handle) : nullptr; }

// Widths and places are in bytes. It runs once the stream's earlier work has ended, and waits for its own
// end.
void copy_bytes(const cudaMemcpy3DParms& given, cudaStream_t handle) {
  Stream& stream = stream_of(handle);
  if (stream.capturing) refuse(cudaErrorStreamCaptureUnsupported, "a copy of an array cannot be captured");
  const DriverCopy copy{side_of(array_or_null(given.srcArray).get(), given.srcPtr, given.srcPos),
                        side_of(array_or_null(given.dstArray).get(), given.dstPtr, given.dstPos),
                        given.extent.width, given.extent.height, given.extent.depth};
  if (copy.width_bytes == 0 || copy.height == 0 || copy.depth == 0) return;
  in_order(stream, [](cp_queue_handle_t queue) { check(cpQueueWait(queue)); });
  const NvidiaDriver driver(*stream.device, subject);
  NvidiaDriver::call("cuMemcpy3D_v2", &copy);
  NvidiaDriver::call("cuStreamSynchronize", static_cast<void*>(nullptr));
}

void copy_to_array(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                   size_t height, cudaStream_t stream) {
  require(width <= pitch || height <= 1, cudaErrorInvalidPitchValue);
  copy_bytes({.srcPtr = {const_cast<void*>(from), std::max(pitch, width), width, height},
              .dstArray = to,
              .dstPos = {x, y, 0},
              .extent = {width, height, 1}},
             stream);
}

void destroy(const Array& array) {
  const NvidiaDriver driver(array.device, subject);
  NvidiaDriver::call("cuArrayDestroy", array.native);
}

}  // namespace

void reset_arrays(const Device& device) {
  for (const auto& array : Arrays::remove_if([&](const Array& each) { return &each.device == &device; }))
    destroy(*array);
}

// With an array, widths are in its elements.
void copy_with_array(const cudaMemcpy3DParms& given, cudaStream_t stream) {
  const size_t element_bytes =
      Arrays::find(given.srcArray ? given.srcArray : given.dstArray)->element_bytes();
  cudaMemcpy3DParms in_bytes = given;
  in_bytes.extent.width *= element_bytes;
  if (given.srcArray) in_bytes.srcPos.x *= element_bytes;
  if (given.dstArray) in_bytes.dstPos.x *= element_bytes;
  copy_bytes(in_bytes, stream);
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* handle, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned flags) {
  return answer([&] {
    at(handle) = nullptr;
    const auto array = std::make_shared<Array>(Array{current_device(), at(channels), extent});
    const DriverArray desc{extent.width, extent.height, extent.depth, format_of(*channels), flags};
    const NvidiaDriver driver(array->device, subject);
    NvidiaDriver::call("cuArray3DCreate_v2", &array->native, &desc);
    *handle = Arrays::add(array);
  });
}

cudaError_t cudaMallocArray(cudaArray_t* handle, const cudaChannelFormatDesc* channels, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(handle, channels, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t handle) {
  return answer([&] {
    if (!handle) return;
    const std::shared_ptr<Array> array = Arrays::remove(handle);
    wait_for(array->device);
    destroy(*array);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_t array) {
  return answer([&] { at(channels) = Arrays::find(array)->channels; });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                     size_t width, size_t height, cudaMemcpyKind /*kind*/,
                                     cudaStream_t stream) {
  return answer([&] { copy_to_array(to, x, y, from, pitch, width, height, stream); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, nullptr);
}

// The bytes fill the rest of one row, then whole rows, and then the start of another.
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                              cudaMemcpyKind /*kind*/) {
  return answer([&] {
    const std::shared_ptr<Array> array = Arrays::find(to);
    const size_t row_bytes = array->extent.width * array->element_bytes();
    require(x < row_bytes);
    for (const char* next = static_cast<const char*>(from); size > 0; x = 0) {
      const size_t width = std::min(size, row_bytes - x);
      const size_t height = width == row_bytes ? size / row_bytes : 1;
      copy_to_array(to, x, y, next, width, width, height, nullptr);
      y += height;
      next += width * height;
      size -= width * height;
    }
  });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind /*kind*/) {
  return answer([&] {
    require(width <= pitch, cudaErrorInvalidPitchValue);
    copy_bytes({.srcArray = from,
                .srcPos = {x, y, 0},
                .dstPtr = {to, pitch, width, height},
                .extent = {width, height, 1}},
               nullptr);
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* given, const cudaResourceViewDesc* view) {
  return answer([&] {
    const NvidiaDriver driver(current_device(), subject);
    require(texture && resource && given);
    if (view) refuse(cudaErrorNotSupported, "a texture object cannot have a resource view");
    DriverResource source{};
    if (const auto& [address, channels, size] = resource->res.linear;
        resource->resType == cudaResourceTypeLinear) {
      source = {resource->resType, address, format_of(channels), size};
    } else if (const auto& rows = resource->res.pitch2D; resource->resType == cudaResourceTypePitch2D) {
      source = {resource->resType, rows.devPtr, format_of(rows.desc),
                rows.width,        rows.height, rows.pitchInBytes};
    } else {
      require(resource->resType == cudaResourceTypeArray);
      source = {resource->resType, Arrays::find(resource->res.array.array)->native};
    }
    const auto flag = [](bool set, unsigned value) { return set ? value : 0; };
    DriverTexture desc{
        .filter_mode = given->filterMode,
        .flags = flag(given->readMode == cudaReadModeElementType, DriverTexture::read_as_integer) |
                 flag(given->normalizedCoords, DriverTexture::normalized) |
                 flag(given->sRGB, DriverTexture::srgb) |
                 flag(given->disableTrilinearOptimization, DriverTexture::exact_trilinear) |
                 flag(given->seamlessCubemap, DriverTexture::seamless),
        .anisotropy = given->maxAnisotropy,
        .mipmap_filter_mode = given->mipmapFilterMode,
        .mipmap_levels = {given->mipmapLevelBias, given->minMipmapLevelClamp, given->maxMipmapLevelClamp}};
    std::ranges::copy(given->addressMode, desc.address_modes);
    std::ranges::copy(given->borderColor, desc.border);
    NvidiaDriver::call("cuTexObjectCreate", texture, &source, &desc, static_cast<void*>(nullptr));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return answer([&] {
    if (!texture) return;
    wait_for(current_device());
    const NvidiaDriver driver(current_device(), subject);
    NvidiaDriver::call("cuTexObjectDestroy", texture);
  });
}
