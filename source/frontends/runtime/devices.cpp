// The API's calls on devices and their peers.
#include <set>

#include "frontends/runtime/capture.hpp"
#include "frontends/runtime/memory.hpp"
#include "frontends/runtime/nvidia_driver.hpp"

using namespace cp::runtime_api;

namespace {

// The pairs that the program has enabled. On some adapters access is on from the start.
struct Peers {
  std::mutex mutex;
  std::set<std::pair<int, int>> enabled;
};

cp_peer_info_t peer_info(int device, int peer) {
  return fetch<cp_peer_info_t>(cpContextGetPeerInfo, context(), device_numbered(device).get(),
                               device_numbered(peer).get());
}

void set_flags(Device& device, unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require(flags <= 0xff && (schedule & (schedule - 1)) == 0);
  device.flags = flags;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer([&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return answer([&] {
    at(count) = 0;
    *count = static_cast<int>(machine().devices.size());
  });
}

cudaError_t cudaGetDevice(int* device) {
  return answer([&] { at(device) = current_device().number; });
}

cudaError_t cudaSetDevice(int device) {
  return answer([&] {
    if (device_numbered(device).number != this_thread.device) this_thread.default_stream = nullptr;
    this_thread.device = device;
    // NVIDIA's libraries work on the device of the driver's current context.
    if (shares_streams)
      NvidiaDriver::call("cuCtxSetCurrent",
                         fetch<void*>(cpContextGetNative, context(), current_device().get()));
  });
}

cudaError_t cudaInitDevice(int number, unsigned device_flags, unsigned flags) {
  return answer([&] {
    Device& device = device_numbered(number);
    require(flags <= 1);
    if (flags) set_flags(device, device_flags);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return answer([&] { set_flags(current_device(), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return answer([&] { at(flags) = current_device().flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSynchronize() {
  return answer([] {
    Device& device = current_device();
    require_no_capture(device);
    wait_for(device);
    device.require_healthy();
  });
}

cudaError_t cudaDeviceReset() {
  return answer([] {
    if (!started_machine()) return;
    Device& device = current_device();
    wait_for(device);
    reset_streams(device);
    reset_modules(device);
    reset_memory(device);
    reset_arrays(device);
    device.lasting_error = cudaSuccess;
    device.flags = 0;
    Peers& peers = global<Peers>();
    const std::scoped_lock lock(peers.mutex);
    std::erase_if(peers.enabled,
                  [&](auto pair) { return pair.first == device.number || pair.second == device.number; });
  });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

// The first three are libcp's limits. The next two are for launches from kernels, and the last two are hints:
// libcp sets cache aside for each window by itself.
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return answer([&] {
    Device& device = current_device();
    require(limit < device.limits.size(), cudaErrorUnsupportedLimit);
    if (limit <= cudaLimitMallocHeapSize)
      cp::check(cpContextSetLimit(context(), device.get(), static_cast<cp_limit_t>(limit), value));
    device.limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return answer([&] {
    const Device& device = current_device();
    require(limit < device.limits.size(), cudaErrorUnsupportedLimit);
    const uint64_t fixed =
        limit <= cudaLimitMallocHeapSize
            ? fetch<uint64_t>(cpContextGetLimit, context(), device.get(), static_cast<cp_limit_t>(limit))
            : UINT64_MAX;
    // Programs ask for a multiple of what they read, so one that cannot grow must not show its whole size.
    at(value) =
        device.is_of("cuda") && fixed != UINT64_MAX ? fixed : std::min<uint64_t>(fixed, device.limits[limit]);
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) {
  return answer([&] {
    require(config <= cudaFuncCachePreferEqual);
    current_device().cache_config = config;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return answer([&] { at(config) = current_device().cache_config; });
}

// As on every NVIDIA GPU of today, the size of the banks is fixed.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return answer([&] { require(config <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return answer([&] { at(config) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return answer([] {
    Device& device = current_device();
    if (!device.has(CP_FEATURE_L2_WINDOW)) return;
    wait_for(device);
    cp::check(cpContextResetKeptLines(context(), device.get()));
  });
}

// They mark a range for a profiler that is attached, and none is.
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer([&] { at(can) = peer_info(device, peer).accessible && device != peer; });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  return answer([&] {
    const cp_peer_info_t info = peer_info(device, peer);
    require(device != peer, cudaErrorInvalidDevice);
    require(attribute >= cudaDevP2PAttrPerformanceRank && attribute <= cudaDevP2PAttrNativeAtomicSupported);
    at(value) = attribute == cudaDevP2PAttrAccessSupported         ? info.accessible
                : attribute == cudaDevP2PAttrNativeAtomicSupported ? info.atomics
                                                                   : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return answer([&] {
    const Device& device = current_device();
    require(flags == 0);
    require(peer != device.number, cudaErrorInvalidDevice);
    require(peer_info(device.number, peer).accessible, cudaErrorPeerAccessUnsupported);
    Peers& peers = global<Peers>();
    const std::scoped_lock lock(peers.mutex);
    cp::check(cpContextSetPeerAccess(context(), device.get(), device_numbered(peer).get(), true));
    require(peers.enabled.emplace(device.number, peer).second, cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return answer([&] {
    const Device& device = current_device();
    const cp_device_handle_t other = device_numbered(peer).get();
    Peers& peers = global<Peers>();
    const std::scoped_lock lock(peers.mutex);
    require(peers.enabled.erase({device.number, peer}), cudaErrorPeerAccessNotEnabled);
    cp::check(cpContextSetPeerAccess(context(), device.get(), other, false));
  });
}
