// CUDA's calls about the memory of other devices and of other processes.
#include "stand_in/sharing.hpp"

#include <cstring>

#include "state.hpp"

using namespace stand_in;

// An sm_80 reaches an sm_90, and not the other way, so that tests meet both answers.
bool stand_in::has_link(int device, int peer) { return architecture_of(device) <= architecture_of(peer); }

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return call("cuDeviceGetUuid", plain,
              [&](Call&) { std::memset(uuid->bytes, 'a' + device, sizeof uuid->bytes); });
}

CUresult cuDeviceCanAccessPeer(int* accessible, CUdevice device, CUdevice peer) {
  return call("cuDeviceCanAccessPeer", plain, [&](Call&) { *accessible = can_reach(device, peer); });
}

// Only devices of one architecture have atomics, and only one way.
CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice device,
                                 CUdevice peer) {
  return call("cuDeviceGetP2PAttribute", plain, [&](Call&) {
    rule(attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED && can_reach(device, peer),
         CUDA_ERROR_INVALID_VALUE, "no such attribute, or no peer");
    *value = architecture_of(device) == architecture_of(peer) && device < peer;
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned) {
  return call("cuCtxEnablePeerAccess", needs_context,
              [&](Call& entry) { set_peer_access(entry.device, device_of(peer), true); });
}
CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return call("cuCtxDisablePeerAccess", needs_context | gives_back,
              [&](Call& entry) { set_peer_access(entry.device, device_of(peer), false); });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return call("cuIpcGetMemHandle", needs_context,
              [&](Call& entry) { export_memory(handle, reinterpret_cast<void*>(address), entry.device); });
}
CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return call("cuIpcOpenMemHandle", needs_context, [&](Call& entry) {
    rule(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, CUDA_ERROR_INVALID_VALUE,
         "an import lacks the flag for peer access");
    *address = reinterpret_cast<CUdeviceptr>(import_memory(&handle, entry.device));
  });
}
CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return call("cuIpcCloseMemHandle", needs_context | gives_back,
              [&](Call&) { release(reinterpret_cast<void*>(address), {Range::Kind::imported}); });
}
