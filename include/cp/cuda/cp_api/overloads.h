/* The C++ overloads that CUDA and HIP share: typed pointers, variables by name, and kernels by their type. */

template <class _T>
inline __CP(Error_t) __CP(Malloc)(_T** __pointer, size_t __size) {
  return ::__CP(Malloc)((void**)(void*)__pointer, __size);
}
template <class _T>
inline __CP(Error_t) __CP(MallocPitch)(_T** __pointer, size_t* __pitch, size_t __width, size_t __height) {
  return ::__CP(MallocPitch)((void**)(void*)__pointer, __pitch, __width, __height);
}
template <class _T>
inline __CP(Error_t) __CP(MallocManaged)(_T** __pointer, size_t __size, unsigned int __flags = 1) {
  return ::__CP(MallocManaged)((void**)(void*)__pointer, __size, __flags);
}
template <class _T>
inline __CP(Error_t) __CP(HostAlloc)(_T** __pointer, size_t __size, unsigned int __flags = 0) {
  return ::__CP(HostAlloc)((void**)(void*)__pointer, __size, __flags);
}
template <class _T>
inline __CP(Error_t) __CP(MallocHost)(_T** __pointer, size_t __size, unsigned int __flags = 0) {
  return ::__CP(HostAlloc)((void**)(void*)__pointer, __size, __flags);
}
template <class _T>
inline __CP(Error_t) __CP(HostGetDevicePointer)(_T** __device_pointer, void* __pointer, unsigned int __flags) {
  return ::__CP(HostGetDevicePointer)((void**)(void*)__device_pointer, __pointer, __flags);
}
template <class _T>
inline __CP(Error_t) __CP(MallocAsync)(_T** __pointer, size_t __size, __CP(Stream_t) __stream) {
  return ::__CP(MallocAsync)((void**)(void*)__pointer, __size, __stream);
}
template <class _T>
inline __CP(Error_t) __CP(MallocFromPoolAsync)(_T** __pointer, size_t __size, __CP(MemPool_t) __pool,
    __CP(Stream_t) __stream) {
  return ::__CP(MallocFromPoolAsync)((void**)(void*)__pointer, __size, __pool, __stream);
}
template <class _T>
inline __CP(Error_t) __CP(MallocAsync)(_T** __pointer, size_t __size, __CP(MemPool_t) __pool,
    __CP(Stream_t) __stream) {
  return ::__CP(MallocFromPoolAsync)((void**)(void*)__pointer, __size, __pool, __stream);
}
inline __CP(Error_t) __CP(EventCreate)(__CP(Event_t) * __event, unsigned int __flags) {
  return ::__CP(EventCreateWithFlags)(__event, __flags);
}

/* The channels of a number or a vector. */
template <class _T>
inline __CP(ChannelFormatDesc) __CP(CreateChannelDesc)(void) {
  typedef __typeof__(__cp_channel((_T*)0)) _Channel;
  const int __bits = 8 * sizeof(_Channel), __count = sizeof(_T) / sizeof(_Channel);
  return ::__CP(CreateChannelDesc)(__bits, __count > 1 ? __bits : 0, __count > 2 ? __bits : 0, __count > 3 ? __bits : 0,
      (_Channel)0.5 > 0 ? __CP(ChannelFormatKindFloat)
          : (_Channel)-1 > 0 ? __CP(ChannelFormatKindUnsigned) : __CP(ChannelFormatKindSigned));
}

/* Variables. */

template <class _T>
inline __CP(Error_t) __CP(GetSymbolAddress)(void** __pointer, const _T& __symbol) {
  return ::__CP(GetSymbolAddress)(__pointer, (const void*)__builtin_addressof(__symbol));
}
template <class _T>
inline __CP(Error_t) __CP(GetSymbolSize)(size_t* __size, const _T& __symbol) {
  return ::__CP(GetSymbolSize)(__size, (const void*)__builtin_addressof(__symbol));
}
template <class _T>
inline __CP(Error_t) __CP(MemcpyToSymbol)(const _T& __symbol, const void* __from, size_t __size,
    size_t __offset = 0, __CP(MemcpyKind) __kind = __CP(MemcpyHostToDevice)) {
  return ::__CP(MemcpyToSymbol)((const void*)__builtin_addressof(__symbol), __from, __size, __offset, __kind);
}
template <class _T>
inline __CP(Error_t) __CP(MemcpyFromSymbol)(void* __to, const _T& __symbol, size_t __size, size_t __offset = 0,
    __CP(MemcpyKind) __kind = __CP(MemcpyDeviceToHost)) {
  return ::__CP(MemcpyFromSymbol)(__to, (const void*)__builtin_addressof(__symbol), __size, __offset, __kind);
}
template <class _T>
inline __CP(Error_t) __CP(MemcpyToSymbolAsync)(const _T& __symbol, const void* __from, size_t __size,
    size_t __offset = 0, __CP(MemcpyKind) __kind = __CP(MemcpyHostToDevice), __CP(Stream_t) __stream = 0) {
  return ::__CP(MemcpyToSymbolAsync)((const void*)__builtin_addressof(__symbol), __from, __size, __offset, __kind,
      __stream);
}
template <class _T>
inline __CP(Error_t) __CP(MemcpyFromSymbolAsync)(void* __to, const _T& __symbol, size_t __size,
    size_t __offset = 0, __CP(MemcpyKind) __kind = __CP(MemcpyDeviceToHost), __CP(Stream_t) __stream = 0) {
  return ::__CP(MemcpyFromSymbolAsync)(__to, (const void*)__builtin_addressof(__symbol), __size, __offset, __kind,
      __stream);
}

/* Kernels. */

template <class _T>
inline __CP(Error_t) __CP(LaunchKernel)(_T* __function, dim3 __grid_size, dim3 __block_size, void** __arguments,
    size_t __shared_bytes = 0, __CP(Stream_t) __stream = 0) {
  return ::__CP(LaunchKernel)((const void*)__function, __grid_size, __block_size, __arguments, __shared_bytes, __stream);
}
template <class _T>
inline __CP(Error_t) __CP(LaunchCooperativeKernel)(_T* __function, dim3 __grid_size, dim3 __block_size, void** __arguments,
    size_t __shared_bytes = 0, __CP(Stream_t) __stream = 0) {
  __CP(LaunchAttribute) __which = {__CP(LaunchAttributeCooperative), {0}, {{0}}};
  __which.val.cooperative = 1;
  const __CP(LaunchConfig_t) __config = {__grid_size, __block_size, __shared_bytes, __stream, &__which, 1};
  return ::__CP(LaunchKernelExC)(&__config, (const void*)__function, __arguments);
}
template <class _T>
inline __CP(Error_t) __CP(FuncGetAttributes)(__CP(FuncAttributes) * __attributes, _T* __function) {
  return ::__CP(FuncGetAttributes)(__attributes, (const void*)__function);
}
template <class _T>
inline __CP(Error_t) __CP(FuncSetAttribute)(_T* __function, __CP(FuncAttribute) __which, int __value) {
  return ::__CP(FuncSetAttribute)((const void*)__function, __which, __value);
}
template <class _T>
inline __CP(Error_t) __CP(FuncSetCacheConfig)(_T* __function, __CP(FuncCache) __config) {
  return ::__CP(FuncSetCacheConfig)((const void*)__function, __config);
}
template <class _T>
inline __CP(Error_t) __CP(FuncSetSharedMemConfig)(_T* __function, __CP(SharedMemConfig) __config) {
  return ::__CP(FuncSetSharedMemConfig)((const void*)__function, __config);
}
template <class _T>
inline __CP(Error_t) __CP(OccupancyMaxActiveBlocksPerMultiprocessor)(int* __blocks, _T __function, int __threads,
    size_t __shared_bytes) {
  return ::__CP(OccupancyMaxActiveBlocksPerMultiprocessor)(__blocks, (const void*)__function, __threads,
      __shared_bytes);
}
template <class _T>
inline __CP(Error_t) __CP(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int* __blocks, _T __function,
    int __threads, size_t __shared_bytes, unsigned int __flags) {
  return ::__CP(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(__blocks, (const void*)__function, __threads,
      __shared_bytes, __flags);
}
template <class _T>
inline __CP(Error_t) __CP(OccupancyMaxPotentialBlockSize)(int* __blocks, int* __threads, _T __function,
    size_t __shared_bytes = 0, int __most_threads = 0) {
  return (__CP(Error_t))::__cpSuggestBlockSize(__blocks, __threads, (const void*)__function, __shared_bytes, 0, 0,
      __most_threads);
}
template <class _T>
inline __CP(Error_t) __CP(OccupancyMaxPotentialBlockSizeWithFlags)(int* __blocks, int* __threads, _T __function,
    size_t __shared_bytes = 0, int __most_threads = 0, unsigned int = 0) {
  return ::__CP(OccupancyMaxPotentialBlockSize)(__blocks, __threads, __function, __shared_bytes, __most_threads);
}
template <class _T, class _Shared>
inline __CP(Error_t) __CP(OccupancyMaxPotentialBlockSizeVariableSMem)(int* __blocks, int* __threads, _T __function,
    _Shared __shared_bytes_for, int __most_threads = 0) {
  struct _Caller {
    static size_t __call(void* __data, int __size) { return (*(_Shared*)__data)(__size); }
  };
  return (__CP(Error_t))::__cpSuggestBlockSize(__blocks, __threads, (const void*)__function, 0, _Caller::__call,
      (void*)&__shared_bytes_for, __most_threads);
}

#if __cplusplus >= 201103L
template <class... _Parameters, class... _Arguments>
inline __CP(Error_t) __CP(LaunchKernelEx)(const __CP(LaunchConfig_t) * __config, void (*__function)(_Parameters...),
    _Arguments&&... __given) {
  return [&](_Parameters... __converted) {
    void* __arguments[] = {(void*)__builtin_addressof(__converted)..., nullptr};
    return ::__CP(LaunchKernelExC)(__config, (const void*)__function, __arguments);
  }(static_cast<_Arguments&&>(__given)...);
}
#endif
