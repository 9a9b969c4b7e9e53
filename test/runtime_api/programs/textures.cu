// Texture objects over linear memory, rows and arrays. Only NVIDIA's GPUs have them.
#include "check.h"

__global__ void fetch(int* out, cudaTextureObject_t texture) { *out = tex1Dfetch<int2>(texture, 3).y; }
__global__ void sample(float* out, cudaTextureObject_t texture, float x, float y) {
  *out = tex2D<float>(texture, x, y);
}
__global__ void sample(float* out, cudaTextureObject_t texture) { *out = tex3D<float>(texture, 1, 0, 1); }

cudaTextureObject_t make_texture(const cudaResourceDesc& resource,
                                 cudaTextureFilterMode filter = cudaFilterModePoint,
                                 cudaTextureReadMode mode = cudaReadModeElementType) {
  cudaTextureDesc desc = {};
  desc.addressMode[0] = desc.addressMode[1] = desc.addressMode[2] = cudaAddressModeClamp;
  desc.filterMode = filter;
  desc.readMode = mode;
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &desc, nullptr));
  return texture;
}

cudaResourceDesc resource_of(cudaArray_t array) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  return resource;
}

int main() {
  int* word = new_word();
  float* out = reinterpret_cast<float*>(word);
  const int numbers[8] = {0, 1, 2, 3, 4, 5, 6, -7};
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {nullptr, cudaCreateChannelDesc<int2>(), sizeof numbers};
  OK(cudaMalloc(&resource.res.linear.devPtr, sizeof numbers));
  OK(cudaMemcpy(resource.res.linear.devPtr, numbers, sizeof numbers, cudaMemcpyHostToDevice));
  const cudaTextureObject_t linear = make_texture(resource);
  fetch<<<1, 1>>>(word, linear);
  CHECK(read(word) == -7);
  OK(cudaDestroyTextureObject(linear));

  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {nullptr, cudaCreateChannelDesc<unsigned char>(), 4, 2, 0};
  OK(cudaMallocPitch(&resource.res.pitch2D.devPtr, &resource.res.pitch2D.pitchInBytes, 4, 2));
  OK(cudaMemset(resource.res.pitch2D.devPtr, 255, 2 * resource.res.pitch2D.pitchInBytes));
  sample<<<1, 1>>>(out, make_texture(resource, cudaFilterModePoint, cudaReadModeNormalizedFloat), 3, 1);
  CHECK(read(out) == 1);

  float values[8] = {0, 1, 2, 3, 10, 11, 12, 13};
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
  cudaArray_t image, volume;
  OK(cudaMallocArray(&image, &floats, 4, 2));
  OK(cudaMemcpy2DToArray(image, 0, 0, values, 16, 16, 2, cudaMemcpyHostToDevice));
  sample<<<1, 1>>>(out, make_texture(resource_of(image), cudaFilterModeLinear), 2, 1.5f);
  CHECK(read(out) == 11.5f);
  float row[2] = {};
  OK(cudaMemcpyToArray(image, 12, 0, values, 20, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DFromArray(row, 8, image, 8, 1, 8, 1, cudaMemcpyDeviceToHost));
  CHECK(row[0] == 3 && row[1] == 10);
  OK(cudaFreeArray(image));

  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(2, 2, 2);
  OK(cudaMalloc3DArray(&volume, &floats, copy.extent));
  copy.srcPtr = make_cudaPitchedPtr(values, 8, 2, 2);
  copy.dstArray = volume;
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  sample<<<1, 1>>>(out, make_texture(resource_of(volume)));
  CHECK(read(out) == 11);
  return finish();
}
