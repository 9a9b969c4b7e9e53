// Every kind of allocation, and copies and fills of one to three dimensions.
#include <algorithm>
#include <numeric>

#include "check.h"

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

bool has(cudaDeviceAttr which) {
  int value = 0;
  OK(cudaDeviceGetAttribute(&value, which, 0));
  return value != 0;
}

void device_memory() {
  char* bytes = reinterpret_cast<char*>(1);
  OK(cudaMalloc(&bytes, 0));
  CHECK(bytes == nullptr);
  OK(cudaFree(nullptr));
  FAILS(cudaErrorMemoryAllocation, cudaMalloc(&bytes, size_t{1} << 50));
  OK(cudaMalloc(&bytes, 1000));
  CHECK(reinterpret_cast<size_t>(bytes) % 256 == 0 && type_of(bytes + 999) == cudaMemoryTypeDevice);
  OK(cudaMemset(bytes, 0x101, 1000));
  OK(cudaMemset(bytes + 3, 2, 1));
  OK(cudaMemcpy(bytes + 500, bytes, 8, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpy(bytes, bytes, 8, cudaMemcpyDeviceToDevice));
  CHECK(read(bytes + 502) == 1 && read(bytes + 503) == 2);
  OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDefault));
  char local[8] = {};
  CHECK(type_of(local) == cudaMemoryTypeUnregistered);
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy(local, bytes, 8, static_cast<cudaMemcpyKind>(7)));
  FAILS(cudaErrorInvalidValue, cudaMemcpy(local, bytes + 996, 8, cudaMemcpyDeviceToHost));
  FAILS(cudaErrorInvalidValue, cudaFree(bytes + 256));
  FAILS(cudaErrorInvalidValue, cudaFreeHost(bytes));
  OK(cudaFree(bytes));
  FAILS(cudaErrorInvalidValue, cudaFree(bytes));
}

void host_memory() {
  int* pinned = nullptr;
  int* mapped = nullptr;
  unsigned flags = 0;
  OK(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped | cudaHostAllocPortable));
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  OK(cudaHostGetFlags(&flags, pinned));
  CHECK(type_of(pinned) == cudaMemoryTypeHost && flags == (cudaHostAllocMapped | cudaHostAllocPortable));
  *pinned = 1;
  int* other = new_word();
  append<<<1, 1>>>(other, 0);
  delay(0);
  append<<<1, 1>>>(mapped, 2);
  OK(cudaFree(other));  // It waits for the device.
  CHECK(*pinned == 12);
  delay(0);
  OK(cudaMemcpyAsync(pinned + 1, pinned, sizeof(int), cudaMemcpyHostToHost));  // So does this.
  CHECK(pinned[1] == 12);
  OK(cudaFreeHost(pinned));

  if (!has(cudaDevAttrHostRegisterSupported)) return;
  std::vector<int> own(4096, 3);
  OK(cudaHostRegister(own.data(), own.size() * sizeof(int), cudaHostRegisterMapped));
  FAILS(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(own.data(), 64, 0));
  OK(cudaHostGetDevicePointer(&mapped, &own[100], 0));
  append<<<1, 1>>>(mapped, 4);
  OK(cudaDeviceSynchronize());
  CHECK(own[100] == 34 && type_of(&own[100]) == cudaMemoryTypeHost);
  OK(cudaHostUnregister(own.data()));
  FAILS(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(own.data()));
}

void managed_memory() {
  if (!has(cudaDevAttrManagedMemory)) return;
  int* shared = nullptr;
  OK(cudaMallocManaged(&shared, 4096));
  CHECK(type_of(shared) == cudaMemoryTypeManaged);
  *shared = 5;
  const cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  OK(cudaMemAdvise(shared, 4096, cudaMemAdviseSetPreferredLocation, device));
  OK(cudaMemPrefetchAsync(shared, 4096, device, 0));
  append<<<1, 1>>>(shared, 6);
  OK(cudaMemPrefetchAsync(shared, 4096, {cudaMemLocationTypeHost, 0}, 0));
  OK(cudaDeviceSynchronize());
  CHECK(*shared == 56);
  OK(cudaFree(shared));
}

// An asynchronous copy is done with pageable memory when it returns.
void pageable_copies(cudaStream_t stream) {
  for (const size_t count : {size_t{16}, size_t{1} << 20}) {
    std::vector<int> values(count, 1);
    int* on_device = nullptr;
    OK(cudaMalloc(&on_device, count * sizeof(int)));
    delay(stream);
    OK(cudaMemcpyAsync(on_device, values.data(), count * sizeof(int), cudaMemcpyHostToDevice, stream));
    std::fill(values.begin(), values.end(), 2);
    delay(stream);
    OK(cudaMemcpyAsync(values.data(), on_device, count * sizeof(int), cudaMemcpyDeviceToHost, stream));
    CHECK(values.front() == 1 && values.back() == 1);
    OK(cudaFree(on_device));
  }
}

void rows() {
  std::vector<unsigned char> source(10 * 4);
  std::iota(source.begin(), source.end(), 0);
  unsigned char* image = nullptr;
  size_t pitch = 0;
  OK(cudaMallocPitch(&image, &pitch, 10, 4));
  CHECK(pitch >= 10 && pitch % 32 == 0);
  OK(cudaMemcpy2D(image, pitch, source.data(), 10, 10, 4, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(image + pitch + 2, pitch, 99, 3, 2));
  std::vector<unsigned char> result(12 * 4, 77);
  OK(cudaMemcpy2D(result.data(), 12, image, pitch, 10, 4, cudaMemcpyDeviceToHost));
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 12; ++x) {
      const bool filled = x >= 2 && x < 5 && (y == 1 || y == 2);
      CHECK(result[y * 12 + x] == (x >= 10 ? 77 : filled ? 99 : y * 10 + x));
    }
  }
  FAILS(cudaErrorInvalidPitchValue,
        cudaMemcpy2D(result.data(), 9, image, pitch, 10, 4, cudaMemcpyDeviceToHost));
  OK(cudaFree(image));
}

void slices() {
  std::vector<unsigned char> source(6 * 5 * 4);
  std::iota(source.begin(), source.end(), 0);
  const cudaExtent whole = make_cudaExtent(6, 5, 4);
  cudaPitchedPtr volume;
  OK(cudaMalloc3D(&volume, whole));
  OK(cudaMemset3D(volume, 200, whole));
  OK(cudaMemset3D(volume, 201, make_cudaExtent(1, 1, 2)));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(source.data(), 6, 6, 5);
  copy.srcPos = make_cudaPos(1, 0, 2);
  copy.dstPtr = volume;
  copy.dstPos = make_cudaPos(2, 1, 1);
  copy.extent = make_cudaExtent(3, 2, 2);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));

  std::vector<unsigned char> result(source.size());
  copy = {};
  copy.srcPtr = volume;
  copy.dstPtr = make_cudaPitchedPtr(result.data(), 6, 6, 5);
  copy.extent = whole;
  copy.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&copy));
  for (int i = 0; i < 6 * 5 * 4; ++i) {
    const int x = i % 6, y = i / 6 % 5, z = i / 30;
    const bool copied = x >= 2 && x < 5 && y >= 1 && y < 3 && z >= 1 && z < 3;
    CHECK(result[i] == (copied ? (z + 1) * 30 + (y - 1) * 6 + x - 1 : i == 0 || i == 30 ? 201 : 200));
  }
  OK(cudaFree(volume.ptr));
}

void pools(cudaStream_t stream) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t standard, own;
  OK(cudaDeviceGetDefaultMemPool(&standard, 0));
  OK(cudaMemPoolCreate(&own, &properties));
  const auto number = [](cudaMemPool_t pool, cudaMemPoolAttr which) {
    unsigned long long value = 1;
    OK(cudaMemPoolGetAttribute(pool, which, &value));
    return value;
  };
  unsigned long long threshold = 1 << 30;
  OK(cudaMemPoolSetAttribute(standard, cudaMemPoolAttrReleaseThreshold, &threshold));
  CHECK(number(standard, cudaMemPoolAttrReleaseThreshold) == threshold);

  int* first = nullptr;
  int* second = nullptr;
  int result = 0;
  OK(cudaMallocAsync(&first, 4096, stream));
  OK(cudaMallocFromPoolAsync(&second, 8192, own, stream));
  CHECK(number(standard, cudaMemPoolAttrUsedMemCurrent) == 4096 &&
        number(own, cudaMemPoolAttrUsedMemCurrent) == 8192);
  OK(cudaMemsetAsync(first, 0, 4096, stream));
  append<<<1, 1, 0, stream>>>(first, 8);
  OK(cudaMemcpyAsync(second, first, sizeof(int), cudaMemcpyDeviceToDevice, stream));
  OK(cudaFreeAsync(first, stream));
  OK(cudaMemcpyAsync(&result, second, sizeof(int), cudaMemcpyDeviceToHost, stream));
  OK(cudaFreeAsync(second, stream));
  OK(cudaStreamSynchronize(stream));
  CHECK(result == 8 && number(own, cudaMemPoolAttrUsedMemCurrent) == 0 &&
        number(own, cudaMemPoolAttrUsedMemHigh) == 8192);
  OK(cudaMemPoolTrimTo(own, 0));
  OK(cudaMemPoolDestroy(own));
  FAILS(cudaErrorInvalidValue, cudaMemPoolDestroy(standard));
}

int main() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  device_memory();
  host_memory();
  managed_memory();
  pageable_copies(stream);
  rows();
  slices();
  pools(stream);
  OK(cudaGetLastError());
  return finish();
}
