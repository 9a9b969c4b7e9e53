/* Arrays and texture objects, for CUDA and HIP. They work on NVIDIA's GPUs, and fail on other devices. */

typedef unsigned long long __CP(TextureObject_t);

typedef enum __CP(ChannelFormatKind) {
  __CP(ChannelFormatKindSigned) = 0,
  __CP(ChannelFormatKindUnsigned) = 1,
  __CP(ChannelFormatKindFloat) = 2,
  __CP(ChannelFormatKindNone) = 3
} __CP(ChannelFormatKind);
typedef struct __CP(ChannelFormatDesc) {
  int x, y, z, w;
  __CP(ChannelFormatKind) f;
} __CP(ChannelFormatDesc);

typedef enum __CP(ResourceType) {
  __CP(ResourceTypeArray) = 0,
  __CP(ResourceTypeLinear) = 2,
  __CP(ResourceTypePitch2D) = 3
} __CP(ResourceType);
typedef struct __CP(ResourceDesc) {
  __CP(ResourceType) resType;
  union {
    struct {
      __CP(Array_t) array;
    } array;
    struct {
      void* devPtr;
      __CP(ChannelFormatDesc) desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      __CP(ChannelFormatDesc) desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
    int reserved[32];
  } res;
  unsigned int flags;
} __CP(ResourceDesc);

typedef enum __CP(TextureAddressMode) {
  __CP(AddressModeWrap) = 0,
  __CP(AddressModeClamp) = 1,
  __CP(AddressModeMirror) = 2,
  __CP(AddressModeBorder) = 3
} __CP(TextureAddressMode);
typedef enum __CP(TextureFilterMode) { __CP(FilterModePoint) = 0, __CP(FilterModeLinear) = 1 } __CP(TextureFilterMode);
typedef enum __CP(TextureReadMode) {
  __CP(ReadModeElementType) = 0,
  __CP(ReadModeNormalizedFloat) = 1
} __CP(TextureReadMode);
typedef struct __CP(TextureDesc) {
  __CP(TextureAddressMode) addressMode[3];
  __CP(TextureFilterMode) filterMode;
  __CP(TextureReadMode) readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned int maxAnisotropy;
  __CP(TextureFilterMode) mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization, seamlessCubemap;
} __CP(TextureDesc);
