// Peer access, and handles for other processes. A handle that is opened gives fresh memory.
#include <cstdlib>
#include <cstring>
#include <utility>

#include "state.hpp"

using namespace stand_in;

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return call("cuDeviceGetUuid", plain, [&](Call&) {
    std::memset(uuid->bytes, 'a' + device, sizeof uuid->bytes);
    return CUDA_SUCCESS;
  });
}

// Device 0 reaches device 1, without atomics. Device 1 does not reach device 0.
CUresult cuDeviceCanAccessPeer(int* accessible, CUdevice device, CUdevice peer) {
  return call("cuDeviceCanAccessPeer", plain, [&](Call&) {
    *accessible = device == 0 && peer == 1;
    return CUDA_SUCCESS;
  });
}
CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute, CUdevice device, CUdevice peer) {
  return call("cuDeviceGetP2PAttribute", plain, [&](Call&) {
    *value = 0;
    return device == peer ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned) {
  return call("cuCtxEnablePeerAccess", needs_context, [&](Call&) {
    if (current_context()->device != 0 || peer->device != 1) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    return std::exchange(current_context()->reaches_peer, true) ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
                                                                : CUDA_SUCCESS;
  });
}
CUresult cuCtxDisablePeerAccess(CUcontext) {
  return call("cuCtxDisablePeerAccess", needs_context | gives_back, [&](Call&) {
    return std::exchange(current_context()->reaches_peer, false) ? CUDA_SUCCESS
                                                                 : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return call("cuIpcGetMemHandle", needs_context, [&](Call&) {
    const auto found = state().ranges.find(address);
    if (found == state().ranges.end()) return CUDA_ERROR_INVALID_VALUE;
    std::memcpy(handle->reserved, &found->second.size, sizeof(size_t));
    return CUDA_SUCCESS;
  });
}
CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned) {
  return call("cuIpcOpenMemHandle", needs_context, [&](Call&) {
    size_t size = 0;
    std::memcpy(&size, handle.reserved, sizeof size);
    *address = reinterpret_cast<CUdeviceptr>(std::malloc(size));
    state().ranges[*address] = {size, CU_MEMORYTYPE_DEVICE, false, false, current_context()->device};
    return CUDA_SUCCESS;
  });
}
CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return call("cuIpcCloseMemHandle", needs_context | gives_back, [&](Call&) {
    const auto found = state().ranges.find(address);
    if (found == state().ranges.end() || found->second.owned) return CUDA_ERROR_INVALID_VALUE;
    state().ranges.erase(found);
    std::free(reinterpret_cast<void*>(address));
    return CUDA_SUCCESS;
  });
}
