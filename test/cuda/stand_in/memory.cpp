// Memory, which is all the host's, and copies and fills, which happen at once.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "state.hpp"

using namespace stand_in;

namespace {

char* bytes_at(CUdeviceptr address) { return reinterpret_cast<char*>(address); }
CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

auto range_around(CUdeviceptr address) {
  return std::ranges::find_if(state().ranges,
                              [&](const auto& entry) { return address - entry.first < entry.second.size; });
}

size_t free_bytes() {
  size_t free = device_bytes;
  for (const auto& [address, range] : state().ranges) {
    if (range.type == CU_MEMORYTYPE_DEVICE && range.device == current_context()->device) free -= range.size;
  }
  return free;
}

CUresult allocate(const char* function, CUdeviceptr* address, size_t size, CUmemorytype type, bool managed) {
  return call(function, needs_context | unsafe, [&](Call& record) {
    record.detail = std::to_string(size);
    if (size == 0) return CUDA_ERROR_INVALID_VALUE;
    if (size > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = address_of(std::aligned_alloc(256, (size + 255) / 256 * 256));
    state().ranges[*address] = {size, type, managed, true, current_context()->device};
    return CUDA_SUCCESS;
  });
}

CUresult release(const char* function, CUdeviceptr address, CUmemorytype type, bool owned) {
  wait_for_device();
  return call(function, needs_context | gives_back | unsafe, [&](Call&) {
    const auto found = state().ranges.find(address);
    if (found == state().ranges.end() || found->second.type != type || found->second.owned != owned)
      return CUDA_ERROR_INVALID_VALUE;
    state().ranges.erase(found);
    if (owned) std::free(bytes_at(address));
    return CUDA_SUCCESS;
  });
}

template <class Word>
CUresult set(CUdeviceptr address, Word word, size_t count, CUstream stream) {
  return call("cuMemsetAsync", needs_context, [&](Call& record) {
    if (address % sizeof word || range_around(address) == state().ranges.end())
      return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, record, [&] { std::fill_n(reinterpret_cast<Word*>(address), count, word); });
  });
}

}  // namespace

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call("cuMemGetInfo", needs_context, [&](Call&) {
    *free = free_bytes();
    *total = device_bytes;
    return CUDA_SUCCESS;
  });
}
CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return allocate("cuMemAlloc", address, size, CU_MEMORYTYPE_DEVICE, false);
}
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned) {
  return allocate("cuMemAllocManaged", address, size, CU_MEMORYTYPE_DEVICE, true);
}
CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned) {
  CUdeviceptr address = 0;
  const CUresult result = allocate("cuMemHostAlloc", &address, size, CU_MEMORYTYPE_HOST, false);
  *pointer = bytes_at(address);
  return result;
}
CUresult cuMemFree(CUdeviceptr address) { return release("cuMemFree", address, CU_MEMORYTYPE_DEVICE, true); }
CUresult cuMemFreeHost(void* pointer) {
  return release("cuMemFreeHost", address_of(pointer), CU_MEMORYTYPE_HOST, true);
}

CUresult cuMemHostRegister(void* pointer, size_t size, unsigned) {
  return call("cuMemHostRegister", needs_context, [&](Call& record) {
    record.detail = std::to_string(size);
    const CUdeviceptr start = address_of(pointer);
    for (const auto& [other, range] : state().ranges) {
      if (start < other + range.size && other < start + size)
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    }
    state().ranges[start] = {size, CU_MEMORYTYPE_HOST, false, false, current_context()->device};
    return CUDA_SUCCESS;
  });
}
CUresult cuMemHostUnregister(void* pointer) {
  return release("cuMemHostUnregister", address_of(pointer), CU_MEMORYTYPE_HOST, false);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return call("cuPointerGetAttributes", plain, [&](Call&) {
    const auto found = range_around(address);
    const auto [start, range] =
        found == state().ranges.end() ? std::pair<const CUdeviceptr, Range>{} : *found;
    for (unsigned i = 0; i < count; ++i) {
      if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *static_cast<unsigned*>(values[i]) = range.type;
      if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
        *static_cast<unsigned*>(values[i]) = range.managed;
      if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) *static_cast<int*>(values[i]) = range.device;
      if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        *static_cast<CUdeviceptr*>(values[i]) = start;
      if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *static_cast<size_t*>(values[i]) = range.size;
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAdvise_v2(CUdeviceptr, size_t, CUmem_advise advice, CUmemLocation location) {
  return call("cuMemAdvise", needs_context, [&](Call& record) {
    record.detail =
        std::to_string(advice) +
        (location.type == CU_MEM_LOCATION_TYPE_HOST ? " host" : " " + std::to_string(location.id));
    return CUDA_SUCCESS;
  });
}
CUresult cuMemPrefetchAsync_v2(CUdeviceptr, size_t, CUmemLocation location, unsigned, CUstream stream) {
  return call("cuMemPrefetchAsync", needs_context, [&](Call& record) {
    record.detail = location.type == CU_MEM_LOCATION_TYPE_HOST ? "host" : std::to_string(location.id);
    return enqueue(stream, record, [] {});
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return call("cuMemcpyAsync", needs_context, [&](Call& record) {
    if (uint64_t word = 0; size == sizeof word) {
      std::memcpy(&word, bytes_at(from), sizeof word);
      record.detail = std::to_string(word);
    }
    return enqueue(stream, record, [&] { std::memcpy(bytes_at(to), bytes_at(from), size); });
  });
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return call("cuMemcpy2DAsync", needs_context, [&](Call& record) {
    return enqueue(stream, record, [&] {
      for (size_t y = 0; y < copy->Height; ++y) {
        std::memcpy(bytes_at(copy->dstDevice + y * copy->dstPitch),
                    bytes_at(copy->srcDevice + y * copy->srcPitch), copy->WidthInBytes);
      }
    });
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
