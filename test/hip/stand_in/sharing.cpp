// Memory of other devices and of other processes.
#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cstring>

#include "shared_file.hpp"
#include "state.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::hip {
namespace {

std::atomic<bool> enabled[device_count][device_count];

bool can_reach(int device, int peer) {
  require_device(device);
  require_device(peer);
  return device != peer && environment("STAND_IN_NO_PEERS").empty();
}

Result set_peer_access(int peer, bool on, Result otherwise) {
  return call([&] {
    rule(can_reach(current_device(), peer), invalid_device, "the device is no peer");
    expect(enabled[current_device()][peer].exchange(on) != on, otherwise);
  });
}

struct Exported {
  pid_t process;
  int file;
  ino_t inode;  // Descriptors are used again.
  size_t size;
  int device;
};

ino_t inode_of(int file) {
  struct stat status{};
  return fstat(file, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

void require_reach(int device, const void* pointer) {
  const auto range = range_at(pointer);
  if (!range || !range->on_device() || range->device == device) return;
  rule(range->kind != Range::Kind::imported && enabled[device][range->device], illegal_address,
       "a kernel, fill or 2D copy uses another device's memory, with no peer access");
}

Result hipDeviceGetUuid(Uuid* uuid, int device) {
  *uuid = {{'s', 't', 'a', 'n', 'd', '-', 'i', 'n', static_cast<char>('0' + device)}};
  return call([&] { require_device(device); });
}

Result hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return call([&] { *can = can_reach(device, peer); });
}

// Only one way has atomics, so that tests meet both answers.
Result hipDeviceGetP2PAttribute(int* value, int attribute, int device, int peer) {
  return call([&] {
    rule(attribute == peer_atomics && can_reach(device, peer), invalid_value,
         "no such attribute, or no peer");
    *value = device < peer;
  });
}

Result hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return flags == 0 ? set_peer_access(peer, true, peer_already_enabled) : invalid_value;
}

Result hipDeviceDisablePeerAccess(int peer) { return set_peer_access(peer, false, peer_not_enabled); }

Result hipIpcGetMemHandle(IpcHandle* handle, void* pointer) {
  return call([&] {
    const auto range = range_at(pointer);
    rule(range && range->start == pointer && range->device == current_device(), invalid_value,
         "what is exported is not an allocation of the current device");
    rule(range->file >= 0, invalid_value, "coarse-grained memory is exported, which is not coherent");
    const Exported exported{getpid(), range->file, inode_of(range->file), range->size, range->device};
    std::memcpy(handle, &exported, sizeof exported);
  });
}

Result hipIpcOpenMemHandle(void** pointer, IpcHandle handle, unsigned flags) {
  return call([&] {
    Exported exported{};
    std::memcpy(&exported, &handle, sizeof exported);
    rule(flags == ipc_enable_peer && exported.process != getpid(), invalid_value,
         "a process imports its own memory, or the flag is missing");
    rule(exported.device == current_device() || can_reach(current_device(), exported.device), invalid_device,
         "the exporter's device is no peer");
    const FileDescriptor file(
        open(cat("/proc/", exported.process, "/fd/", exported.file).c_str(), O_RDWR | O_CLOEXEC));
    expect(inode_of(file.get()) == exported.inode, invalid_device_pointer);
    char* const start = stand_in::map_shared_file(file.get(), exported.size);
    expect(start, out_of_memory);
    add_range({start, exported.size, Range::Kind::imported, current_device()});
    *pointer = start;
  });
}

Result hipIpcCloseMemHandle(void* pointer) {
  return call([&] {
    const Range range = take_range(pointer, {Range::Kind::imported});
    wait_for_device(range.device);
    munmap(range.start, range.size);
  });
}

}  // namespace cp::hip
