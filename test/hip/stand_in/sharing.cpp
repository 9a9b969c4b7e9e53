// HIP's calls about the memory of other devices and of other processes.
#include "stand_in/sharing.hpp"

#include "state.hpp"

bool stand_in::has_link(int device, int peer) {
  cp::hip::require_device(device);
  cp::hip::require_device(peer);
  return true;
}

namespace cp::hip {

Result hipDeviceGetUuid(Uuid* uuid, int device) {
  *uuid = {{'s', 't', 'a', 'n', 'd', '-', 'i', 'n', static_cast<char>('0' + device)}};
  return result_of([&] { require_device(device); });
}

Result hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return result_of([&] { *can = stand_in::can_reach(device, peer); });
}

// Only one way has atomics, so that tests meet both answers.
Result hipDeviceGetP2PAttribute(int* value, int attribute, int device, int peer) {
  return result_of([&] {
    rule(attribute == peer_atomics && stand_in::can_reach(device, peer), invalid_value,
         "no such attribute, or no peer");
    *value = device < peer;
  });
}

Result hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  if (flags != 0) return invalid_value;
  return result_of([&] { stand_in::set_peer_access(current_device(), peer, true); });
}

Result hipDeviceDisablePeerAccess(int peer) {
  return result_of([&] { stand_in::set_peer_access(current_device(), peer, false); });
}

Result hipIpcGetMemHandle(IpcHandle* handle, void* pointer) {
  return result_of([&] { stand_in::export_memory(handle, pointer, current_device()); });
}

Result hipIpcOpenMemHandle(void** pointer, IpcHandle handle, unsigned flags) {
  return result_of([&] {
    rule(flags == ipc_enable_peer, invalid_value, "an import lacks the flag for peer access");
    *pointer = stand_in::import_memory(&handle, current_device());
  });
}

Result hipIpcCloseMemHandle(void* pointer) {
  return result_of([&] { stand_in::release(pointer, {Range::Kind::imported}); });
}

}  // namespace cp::hip
