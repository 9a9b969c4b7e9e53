// How a stand-in driver's device reaches the memory of other devices and of other processes.
//
//   STAND_IN_NO_PEERS=1   no device can reach another's memory
#pragma once

namespace stand_in {

// Whether the two devices are wired together. Each stand-in defines it.
bool has_link(int device, int peer);

bool can_reach(int device, int peer);
void set_peer_access(int device, int peer, bool on);
// Breaks a rule if the pointer is to another device's memory, and peer access to that is off.
void require_reach(int device, const void* pointer);

// `handle` points to the driver's handle for other processes, which has 64 bytes in both APIs.
void export_memory(void* handle, const void* pointer, int device);
void* import_memory(const void* handle, int device);

}  // namespace stand_in
