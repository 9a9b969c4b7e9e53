/* The fields of cudaDeviceProp, with which hipDeviceProp_t begins too. CUDA 13 dropped those in __CP_UNTIL_12,
 * which programs still use. The includer defines that macro and __CP. */
char name[256];
__CP(UUID_t) uuid;
char luid[8];
unsigned int luidDeviceNodeMask;
size_t totalGlobalMem, sharedMemPerBlock;
int regsPerBlock, warpSize;
size_t memPitch;
int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
__CP_UNTIL_12(clockRate)
size_t totalConstMem;
int major, minor;
size_t textureAlignment, texturePitchAlignment;
__CP_UNTIL_12(deviceOverlap)
int multiProcessorCount;
__CP_UNTIL_12(kernelExecTimeoutEnabled)
int integrated, canMapHostMemory;
__CP_UNTIL_12(computeMode)
int maxTexture1D, maxTexture1DMipmap;
__CP_UNTIL_12(maxTexture1DLinear)
int maxTexture2D[2], maxTexture2DMipmap[2], maxTexture2DLinear[3], maxTexture2DGather[2];
int maxTexture3D[3], maxTexture3DAlt[3], maxTextureCubemap;
int maxTexture1DLayered[2], maxTexture2DLayered[3], maxTextureCubemapLayered[2];
int maxSurface1D, maxSurface2D[2], maxSurface3D[3], maxSurface1DLayered[2], maxSurface2DLayered[3];
int maxSurfaceCubemap, maxSurfaceCubemapLayered[2];
size_t surfaceAlignment;
int concurrentKernels, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, tccDriver;
int asyncEngineCount, unifiedAddressing;
__CP_UNTIL_12(memoryClockRate)
int memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, maxThreadsPerMultiProcessor;
int streamPrioritiesSupported, globalL1CacheSupported, localL1CacheSupported;
size_t sharedMemPerMultiprocessor;
int regsPerMultiprocessor, managedMemory, isMultiGpuBoard, multiGpuBoardGroupID, hostNativeAtomicSupported;
__CP_UNTIL_12(singleToDoublePrecisionPerfRatio)
int pageableMemoryAccess, concurrentManagedAccess, computePreemptionSupported;
int canUseHostPointerForRegisteredMem, cooperativeLaunch;
__CP_UNTIL_12(cooperativeMultiDeviceLaunch)
size_t sharedMemPerBlockOptin;
int pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost;
int maxBlocksPerMultiProcessor, accessPolicyMaxWindowSize;
size_t reservedSharedMemPerBlock;
int hostRegisterSupported, sparseCudaArraySupported, hostRegisterReadOnlySupported;
int timelineSemaphoreInteropSupported, memoryPoolsSupported, gpuDirectRDMASupported;
unsigned int gpuDirectRDMAFlushWritesOptions;
int gpuDirectRDMAWritesOrdering;
unsigned int memoryPoolSupportedHandleTypes;
int deferredMappingCudaArraySupported, ipcEventSupported, clusterLaunch, unifiedFunctionPointers;
int reserved[63];
