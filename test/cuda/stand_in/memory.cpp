// CUDA's calls about memory.
#include <cstring>

#include "state.hpp"

using namespace stand_in;

namespace {

using Kind = Range::Kind;

// The driver packs smaller allocations into blocks of this size, and exports a block only as a whole.
constexpr size_t block_bytes = size_t{2} << 20;

char* bytes_at(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

template <class Address>
CUresult allocate_as(const char* function, Address* address, size_t size, Kind kind) {
  return call(function, needs_context | unsafe, [&](Call& entry) {
    entry.detail = std::to_string(size);
    rule(size != 0, CUDA_ERROR_INVALID_VALUE, "an allocation is empty");
    const bool exportable = kind == Kind::device && size % block_bytes == 0;
    *address = reinterpret_cast<Address>(exportable ? allocate_exportable(size, entry.device, false)
                                                    : allocate(size, kind, entry.device));
  });
}

CUresult release_as(const char* function, void* start, std::initializer_list<Kind> kinds) {
  return call(function, needs_context | gives_back | unsafe, [&](Call&) { release(start, kinds); });
}

// For a fill or a copy.
void transfer(CUstream handle, Call& entry, Stream::Node node) {
  const int current = entry.device;
  Stream& stream = working_stream(handle, entry);
  rule(stream.device == current, CUDA_ERROR_INVALID_HANDLE, "the stream is not of the current context");
  submit(stream, entry, std::move(node));
}

template <class Word>
CUresult set(CUdeviceptr address, Word word, size_t count, CUstream stream) {
  return call("cuMemsetAsync", needs_context, [&](Call& entry) {
    transfer(stream, entry, fill_node(bytes_at(address), word, sizeof word, count));
  });
}

std::string managed_location(CUdeviceptr address, size_t size, CUmemLocation location) {
  require_managed(bytes_at(address), size);
  if (location.type == CU_MEM_LOCATION_TYPE_HOST) return "host";
  architecture_of(location.id);
  return std::to_string(location.id);
}

void describe(const std::optional<Range>& found, CUpointer_attribute attribute, void* value) {
  const Range range = found.value_or(Range{});
  const bool managed = range.kind == Kind::managed;
  const auto give = [&](auto answer) {
    std::memcpy(value, static_cast<const void*>(&answer), sizeof answer);
  };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(!found                         ? CUmemorytype{}
                  : range.on_device() || managed ? CU_MEMORYTYPE_DEVICE
                                                 : CU_MEMORYTYPE_HOST);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give(unsigned{managed});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give(range.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return give(range.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return give(range.size);
    default:
      rule(false, CUDA_ERROR_INVALID_VALUE, "no such attribute");
  }
}

}  // namespace

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call("cuMemGetInfo", needs_context, [&](Call& entry) {
    *free = free_bytes(entry.device);
    *total = device_bytes;
  });
}
CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return allocate_as("cuMemAlloc", address, size, Kind::device);
}
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned) {
  return allocate_as("cuMemAllocManaged", address, size, Kind::managed);
}
CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned) {
  return allocate_as("cuMemHostAlloc", pointer, size, Kind::pinned);
}
CUresult cuMemFree(CUdeviceptr address) {
  return release_as("cuMemFree", bytes_at(address), {Kind::device, Kind::managed});
}
CUresult cuMemFreeHost(void* pointer) { return release_as("cuMemFreeHost", pointer, {Kind::pinned}); }

CUresult cuMemHostRegister(void* pointer, size_t size, unsigned) {
  return call("cuMemHostRegister", needs_context, [&](Call& entry) {
    entry.detail = std::to_string(size);
    rule(pointer && size, CUDA_ERROR_INVALID_VALUE, "an empty range is registered");
    add_range({static_cast<char*>(pointer), size, Kind::registered, entry.device});
  });
}
CUresult cuMemHostUnregister(void* pointer) {
  return release_as("cuMemHostUnregister", pointer, {Kind::registered});
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return call("cuPointerGetAttributes", plain, [&](Call&) {
    const auto range = range_at(bytes_at(address));
    for (unsigned i = 0; i < count; ++i) describe(range, attributes[i], values[i]);
  });
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location) {
  return call("cuMemAdvise", needs_context, [&](Call& entry) {
    entry.detail = std::to_string(advice) + ' ' + managed_location(address, size, location);
  });
}
CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location, unsigned,
                               CUstream stream) {
  return call("cuMemPrefetchAsync", needs_context, [&](Call& entry) {
    entry.detail = managed_location(address, size, location);
    working_stream(stream, entry).enqueue([] {});
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return call("cuMemcpyAsync", needs_context, [&](Call& entry) {
    // The log shows an address that is written to a variable's slot.
    if (uint64_t word = 0; size == sizeof word && !range_at(bytes_at(from))) {
      std::memcpy(&word, bytes_at(from), sizeof word);
      entry.detail = std::to_string(word);
    }
    transfer(stream, entry, copy_node({bytes_at(to), size, bytes_at(from), size, size, 1}));
  });
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return call("cuMemcpy2DAsync", needs_context, [&](Call& entry) {
    rule(copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED && copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED,
         CUDA_ERROR_NOT_SUPPORTED, "a 2D copy does not use unified addresses");
    transfer(stream, entry,
             copy_node({bytes_at(copy->dstDevice), copy->dstPitch, bytes_at(copy->srcDevice), copy->srcPitch,
                        copy->WidthInBytes, copy->Height}));
  });
}
CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char word, size_t count, CUstream stream) {
  return set(address, word, count, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short word, size_t count, CUstream stream) {
  return set(address, word, count, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr address, unsigned word, size_t count, CUstream stream) {
  return set(address, word, count, stream);
}
