/* The calls that CUDA and HIP share. It is included once for each, where __CP(Name) is cudaName or hipName. The
 * library defines each under CUDA's name, and its build reads this file to add HIP's.
 *
 * __CP_PTDS and __CP_PTSZ select the symbol whose default stream is the thread's own, if the program asks for
 * that. */

/* Errors. */
__CP_CALL __CP(GetLastError)(void);
__CP_CALL __CP(PeekAtLastError)(void);

/* Devices. */
__CP_CALL __CP(GetDeviceCount)(int* __count);
__CP_CALL __CP(GetDevice)(int* __ordinal);
__CP_CALL __CP(SetDevice)(int __ordinal);
__CP_CALL __CP(SetDeviceFlags)(unsigned int __flags);
__CP_CALL __CP(GetDeviceFlags)(unsigned int* __flags);
__CP_CALL __CP(DeviceSynchronize)(void);
__CP_CALL __CP(DeviceReset)(void);
__CP_CALL __CP(DeviceSetLimit)(__CP(Limit) __limit, size_t __value);
__CP_CALL __CP(DeviceGetLimit)(size_t* __value, __CP(Limit) __limit);
__CP_CALL __CP(DeviceSetCacheConfig)(__CP(FuncCache) __config);
__CP_CALL __CP(DeviceGetCacheConfig)(__CP(FuncCache) * __config);
__CP_CALL __CP(DeviceSetSharedMemConfig)(__CP(SharedMemConfig) __config);
__CP_CALL __CP(DeviceGetSharedMemConfig)(__CP(SharedMemConfig) * __config);
__CP_CALL __CP(DeviceGetPCIBusId)(char* __text, int __length, int __ordinal);
__CP_CALL __CP(DeviceGetStreamPriorityRange)(int* __least, int* __greatest);
__CP_CALL __CP(DeviceCanAccessPeer)(int* __can, int __ordinal, int __peer);
__CP_CALL __CP(DeviceEnablePeerAccess)(int __peer, unsigned int __flags);
__CP_CALL __CP(DeviceDisablePeerAccess)(int __peer);
__CP_CALL __CP(ProfilerStart)(void);
__CP_CALL __CP(ProfilerStop)(void);

/* Memory. */
__CP_CALL __CP(Malloc)(void** __pointer, size_t __size);
__CP_CALL __CP(MallocPitch)(void** __pointer, size_t* __pitch, size_t __width, size_t __height);
__CP_CALL __CP(Malloc3D)(__CP(PitchedPtr) * __pointer, __CP(Extent) __extent);
__CP_CALL __CP(MallocManaged)(void** __pointer, size_t __size, unsigned int __flags __CP_OR(1));
__CP_CALL __CP(MallocHost)(void** __pointer, size_t __size);
__CP_CALL __CP(HostAlloc)(void** __pointer, size_t __size, unsigned int __flags);
__CP_CALL __CP(Free)(void* __pointer);
__CP_CALL __CP(FreeHost)(void* __pointer);
__CP_CALL __CP(HostRegister)(void* __pointer, size_t __size, unsigned int __flags);
__CP_CALL __CP(HostUnregister)(void* __pointer);
__CP_CALL __CP(HostGetDevicePointer)(void** __device_pointer, void* __pointer, unsigned int __flags);
__CP_CALL __CP(HostGetFlags)(unsigned int* __flags, void* __pointer);
__CP_CALL __CP(MemGetInfo)(size_t* __free_bytes, size_t* __total_bytes);
__CP_CALL __CP(StreamAttachMemAsync)(__CP(Stream_t) __stream, void* __pointer, size_t __size __CP_OR(0),
    unsigned int __flags __CP_OR(4)) __CP_PTSZ(StreamAttachMemAsync);

/* Memory pools. */
__CP_CALL __CP(MallocAsync)(void** __pointer, size_t __size, __CP(Stream_t) __stream) __CP_PTSZ(MallocAsync);
__CP_CALL __CP(MallocFromPoolAsync)(void** __pointer, size_t __size, __CP(MemPool_t) __pool,
    __CP(Stream_t) __stream) __CP_PTSZ(MallocFromPoolAsync);
__CP_CALL __CP(FreeAsync)(void* __pointer, __CP(Stream_t) __stream) __CP_PTSZ(FreeAsync);
__CP_CALL __CP(DeviceGetDefaultMemPool)(__CP(MemPool_t) * __pool, int __ordinal);
__CP_CALL __CP(DeviceGetMemPool)(__CP(MemPool_t) * __pool, int __ordinal);
__CP_CALL __CP(DeviceSetMemPool)(int __ordinal, __CP(MemPool_t) __pool);
__CP_CALL __CP(MemPoolCreate)(__CP(MemPool_t) * __pool, const __CP(MemPoolProps) * __properties);
__CP_CALL __CP(MemPoolDestroy)(__CP(MemPool_t) __pool);
__CP_CALL __CP(MemPoolSetAttribute)(__CP(MemPool_t) __pool, __CP(MemPoolAttr) __which, void* __value);
__CP_CALL __CP(MemPoolGetAttribute)(__CP(MemPool_t) __pool, __CP(MemPoolAttr) __which, void* __value);
__CP_CALL __CP(MemPoolTrimTo)(__CP(MemPool_t) __pool, size_t __keep);

/* Copies and fills. */
__CP_CALL __CP(Memcpy)(void* __to, const void* __from, size_t __size, __CP(MemcpyKind) __kind) __CP_PTDS(Memcpy);
__CP_CALL __CP(MemcpyAsync)(void* __to, const void* __from, size_t __size, __CP(MemcpyKind) __kind,
    __CP(Stream_t) __stream __CP_OR(0)) __CP_PTSZ(MemcpyAsync);
__CP_CALL __CP(Memcpy2D)(void* __to, size_t __to_pitch, const void* __from, size_t __from_pitch, size_t __width,
    size_t __height, __CP(MemcpyKind) __kind) __CP_PTDS(Memcpy2D);
__CP_CALL __CP(Memcpy2DAsync)(void* __to, size_t __to_pitch, const void* __from, size_t __from_pitch,
    size_t __width, size_t __height, __CP(MemcpyKind) __kind, __CP(Stream_t) __stream __CP_OR(0))
    __CP_PTSZ(Memcpy2DAsync);
__CP_CALL __CP(Memcpy3D)(const __CP(Memcpy3DParms) * __copy) __CP_PTDS(Memcpy3D);
__CP_CALL __CP(Memcpy3DAsync)(const __CP(Memcpy3DParms) * __copy, __CP(Stream_t) __stream __CP_OR(0))
    __CP_PTSZ(Memcpy3DAsync);
__CP_CALL __CP(MemcpyPeer)(void* __to, int __to_device, const void* __from, int __from_device, size_t __size);
__CP_CALL __CP(MemcpyPeerAsync)(void* __to, int __to_device, const void* __from, int __from_device, size_t __size,
    __CP(Stream_t) __stream __CP_OR(0));
__CP_CALL __CP(Memset)(void* __to, int __value, size_t __size) __CP_PTDS(Memset);
__CP_CALL __CP(MemsetAsync)(void* __to, int __value, size_t __size, __CP(Stream_t) __stream __CP_OR(0))
    __CP_PTSZ(MemsetAsync);
__CP_CALL __CP(Memset2D)(void* __to, size_t __pitch, int __value, size_t __width, size_t __height)
    __CP_PTDS(Memset2D);
__CP_CALL __CP(Memset2DAsync)(void* __to, size_t __pitch, int __value, size_t __width, size_t __height,
    __CP(Stream_t) __stream __CP_OR(0)) __CP_PTSZ(Memset2DAsync);
__CP_CALL __CP(Memset3D)(__CP(PitchedPtr) __to, int __value, __CP(Extent) __extent) __CP_PTDS(Memset3D);
__CP_CALL __CP(Memset3DAsync)(__CP(PitchedPtr) __to, int __value, __CP(Extent) __extent,
    __CP(Stream_t) __stream __CP_OR(0)) __CP_PTSZ(Memset3DAsync);

/* Arrays and textures. */
__CP_CALL __CP(MallocArray)(__CP(Array_t) * __array, const __CP(ChannelFormatDesc) * __channels, size_t __width,
    size_t __height __CP_OR(0), unsigned int __flags __CP_OR(0));
__CP_CALL __CP(Malloc3DArray)(__CP(Array_t) * __array, const __CP(ChannelFormatDesc) * __channels,
    __CP(Extent) __extent, unsigned int __flags __CP_OR(0));
__CP_CALL __CP(FreeArray)(__CP(Array_t) __array);
__CP_CALL __CP(GetChannelDesc)(__CP(ChannelFormatDesc) * __channels, __CP(Array_t) __array);
__CP_CALL __CP(MemcpyToArray)(__CP(Array_t) __to, size_t __x, size_t __y, const void* __from, size_t __size,
    __CP(MemcpyKind) __kind) __CP_PTDS(MemcpyToArray);
__CP_CALL __CP(Memcpy2DToArray)(__CP(Array_t) __to, size_t __x, size_t __y, const void* __from, size_t __pitch,
    size_t __width, size_t __height, __CP(MemcpyKind) __kind) __CP_PTDS(Memcpy2DToArray);
__CP_CALL __CP(Memcpy2DToArrayAsync)(__CP(Array_t) __to, size_t __x, size_t __y, const void* __from, size_t __pitch,
    size_t __width, size_t __height, __CP(MemcpyKind) __kind, __CP(Stream_t) __stream __CP_OR(0))
    __CP_PTSZ(Memcpy2DToArrayAsync);
__CP_CALL __CP(Memcpy2DFromArray)(void* __to, size_t __pitch, __CP(Array_t) __from, size_t __x, size_t __y,
    size_t __width, size_t __height, __CP(MemcpyKind) __kind) __CP_PTDS(Memcpy2DFromArray);
__CP_CALL __CP(CreateTextureObject)(__CP(TextureObject_t) * __texture, const __CP(ResourceDesc) * __resource,
    const __CP(TextureDesc) * __desc, const __CP(ResourceViewDesc) * __view);
__CP_CALL __CP(DestroyTextureObject)(__CP(TextureObject_t) __texture);
__attribute__((__visibility__("default"))) __CP(ChannelFormatDesc) __CP(CreateChannelDesc)(int __x, int __y, int __z,
    int __w, __CP(ChannelFormatKind) __kind);

/* Variables. */
__CP_CALL __CP(GetSymbolAddress)(void** __pointer, const void* __symbol);
__CP_CALL __CP(GetSymbolSize)(size_t* __size, const void* __symbol);
__CP_CALL __CP(MemcpyToSymbol)(const void* __symbol, const void* __from, size_t __size, size_t __offset __CP_OR(0),
    __CP(MemcpyKind) __kind __CP_OR(__CP(MemcpyHostToDevice))) __CP_PTDS(MemcpyToSymbol);
__CP_CALL __CP(MemcpyFromSymbol)(void* __to, const void* __symbol, size_t __size, size_t __offset __CP_OR(0),
    __CP(MemcpyKind) __kind __CP_OR(__CP(MemcpyDeviceToHost))) __CP_PTDS(MemcpyFromSymbol);
__CP_CALL __CP(MemcpyToSymbolAsync)(const void* __symbol, const void* __from, size_t __size, size_t __offset,
    __CP(MemcpyKind) __kind, __CP(Stream_t) __stream __CP_OR(0)) __CP_PTSZ(MemcpyToSymbolAsync);
__CP_CALL __CP(MemcpyFromSymbolAsync)(void* __to, const void* __symbol, size_t __size, size_t __offset,
    __CP(MemcpyKind) __kind, __CP(Stream_t) __stream __CP_OR(0)) __CP_PTSZ(MemcpyFromSymbolAsync);

/* Streams. */
__CP_CALL __CP(StreamCreate)(__CP(Stream_t) * __stream);
__CP_CALL __CP(StreamCreateWithFlags)(__CP(Stream_t) * __stream, unsigned int __flags);
__CP_CALL __CP(StreamCreateWithPriority)(__CP(Stream_t) * __stream, unsigned int __flags, int __priority);
__CP_CALL __CP(StreamDestroy)(__CP(Stream_t) __stream);
__CP_CALL __CP(StreamSynchronize)(__CP(Stream_t) __stream) __CP_PTSZ(StreamSynchronize);
__CP_CALL __CP(StreamQuery)(__CP(Stream_t) __stream) __CP_PTSZ(StreamQuery);
__CP_CALL __CP(StreamGetFlags)(__CP(Stream_t) __stream, unsigned int* __flags) __CP_PTSZ(StreamGetFlags);
__CP_CALL __CP(StreamGetPriority)(__CP(Stream_t) __stream, int* __priority) __CP_PTSZ(StreamGetPriority);
__CP_CALL __CP(StreamGetDevice)(__CP(Stream_t) __stream, int* __ordinal) __CP_PTSZ(StreamGetDevice);
__CP_CALL __CP(StreamGetId)(__CP(Stream_t) __stream, unsigned long long* __id) __CP_PTSZ(StreamGetId);
__CP_CALL __CP(StreamWaitEvent)(__CP(Stream_t) __stream, __CP(Event_t) __event, unsigned int __flags __CP_OR(0))
    __CP_PTSZ(StreamWaitEvent);
__CP_CALL __CP(StreamAddCallback)(__CP(Stream_t) __stream, __CP(StreamCallback_t) __callback, void* __data,
    unsigned int __flags) __CP_PTSZ(StreamAddCallback);
__CP_CALL __CP(LaunchHostFunc)(__CP(Stream_t) __stream, __CP(HostFn_t) __function, void* __data)
    __CP_PTSZ(LaunchHostFunc);

/* Events. */
__CP_CALL __CP(EventCreate)(__CP(Event_t) * __event);
__CP_CALL __CP(EventCreateWithFlags)(__CP(Event_t) * __event, unsigned int __flags);
__CP_CALL __CP(EventDestroy)(__CP(Event_t) __event);
__CP_CALL __CP(EventRecord)(__CP(Event_t) __event, __CP(Stream_t) __stream __CP_OR(0)) __CP_PTSZ(EventRecord);
__CP_CALL __CP(EventRecordWithFlags)(__CP(Event_t) __event, __CP(Stream_t) __stream __CP_OR(0),
    unsigned int __flags __CP_OR(0)) __CP_PTSZ(EventRecordWithFlags);
__CP_CALL __CP(EventQuery)(__CP(Event_t) __event);
__CP_CALL __CP(EventSynchronize)(__CP(Event_t) __event);
__CP_CALL __CP(EventElapsedTime)(float* __milliseconds, __CP(Event_t) __start, __CP(Event_t) __end);

/* Kernels. */
__CP_CALL __CP(LaunchKernel)(const void* __function, dim3 __grid_size, dim3 __block_size, void** __arguments,
    size_t __shared_bytes __CP_OR(0), __CP(Stream_t) __stream __CP_OR(0)) __CP_PTSZ(LaunchKernel);
__CP_CALL __CP(FuncSetAttribute)(const void* __function, __CP(FuncAttribute) __which, int __value);
__CP_CALL __CP(FuncSetCacheConfig)(const void* __function, __CP(FuncCache) __config);
__CP_CALL __CP(FuncSetSharedMemConfig)(const void* __function, __CP(SharedMemConfig) __config);
__CP_CALL __CP(OccupancyMaxActiveBlocksPerMultiprocessor)(int* __blocks, const void* __function, int __threads,
    size_t __shared_bytes);
__CP_CALL __CP(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int* __blocks, const void* __function,
    int __threads, size_t __shared_bytes, unsigned int __flags);

/* Captures. */
__CP_CALL __CP(StreamBeginCapture)(__CP(Stream_t) __stream, __CP(StreamCaptureMode) __mode)
    __CP_PTSZ(StreamBeginCapture);
__CP_CALL __CP(StreamEndCapture)(__CP(Stream_t) __stream, __CP(Graph_t) * __graph) __CP_PTSZ(StreamEndCapture);
__CP_CALL __CP(StreamIsCapturing)(__CP(Stream_t) __stream, __CP(StreamCaptureStatus) * __status)
    __CP_PTSZ(StreamIsCapturing);
__CP_CALL __CP(ThreadExchangeStreamCaptureMode)(__CP(StreamCaptureMode) * __mode);

/* Graphs. */
__CP_CALL __CP(GraphCreate)(__CP(Graph_t) * __graph, unsigned int __flags);
__CP_CALL __CP(GraphClone)(__CP(Graph_t) * __clone, __CP(Graph_t) __graph);
__CP_CALL __CP(GraphDestroy)(__CP(Graph_t) __graph);
__CP_CALL __CP(GraphGetNodes)(__CP(Graph_t) __graph, __CP(GraphNode_t) * __nodes, size_t* __count);
__CP_CALL __CP(GraphGetRootNodes)(__CP(Graph_t) __graph, __CP(GraphNode_t) * __nodes, size_t* __count);
__CP_CALL __CP(GraphNodeGetType)(__CP(GraphNode_t) __node, __CP(GraphNodeType) * __type);
__CP_CALL __CP(GraphAddEmptyNode)(__CP_NEW_NODE);
__CP_CALL __CP(GraphAddChildGraphNode)(__CP_NEW_NODE, __CP(Graph_t) __child);
__CP_CALL __CP(GraphAddHostNode)(__CP_NEW_NODE, const __CP(HostNodeParams) * __call);
__CP_CALL __CP(GraphAddMemcpyNode)(__CP_NEW_NODE, const __CP(Memcpy3DParms) * __copy);
__CP_CALL __CP(GraphAddMemcpyNode1D)(__CP_NEW_NODE, void* __to, const void* __from, size_t __size,
    __CP(MemcpyKind) __kind);
__CP_CALL __CP(GraphAddEventRecordNode)(__CP_NEW_NODE, __CP(Event_t) __event);
__CP_CALL __CP(GraphAddEventWaitNode)(__CP_NEW_NODE, __CP(Event_t) __event);
__CP_CALL __CP(GraphInstantiateWithFlags)(__CP(GraphExec_t) * __executable, __CP(Graph_t) __graph,
    unsigned long long __flags __CP_OR(0));
__CP_CALL __CP(GraphExecDestroy)(__CP(GraphExec_t) __executable);
__CP_CALL __CP(GraphUpload)(__CP(GraphExec_t) __executable, __CP(Stream_t) __stream) __CP_PTSZ(GraphUpload);
__CP_CALL __CP(GraphLaunch)(__CP(GraphExec_t) __executable, __CP(Stream_t) __stream) __CP_PTSZ(GraphLaunch);
