// The switches of peer access, and the files behind exported memory.
#include "stand_in/sharing.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>

#include "shared_file.hpp"
#include "stand_in/memory.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stand_in {
namespace {

std::atomic<bool> enabled[most_devices][most_devices];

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

bool can_reach(int device, int peer) {
  return has_link(device, peer) && device != peer && cp::environment("STAND_IN_NO_PEERS").empty();
}

void set_peer_access(int device, int peer, bool on) {
  rule(can_reach(device, peer), error::invalid_device, "the device is no peer");
  expect(enabled[device][peer].exchange(on) != on,
         on ? error::peer_already_enabled : error::peer_not_enabled);
}

void require_reach(int device, const void* pointer) {
  const auto range = range_at(pointer);
  if (!range || !range->on_device() || range->device == device) return;
  rule(range->kind != Range::Kind::imported && enabled[device][range->device], error::illegal_address,
       "a kernel, fill or 2D copy uses another device's memory, with no peer access");
}

void export_memory(void* handle, const void* pointer, int device) {
  const auto range = range_at(pointer);
  rule(range && range->start == pointer && range->device == device, error::invalid_value,
       "what is exported is not an allocation of the current device");
  rule(range->file >= 0, error::invalid_value, "memory is exported that was not allocated to be shared");
  const Exported exported{getpid(), range->file, inode_of(range->file), range->size, range->device};
  std::memcpy(handle, &exported, sizeof exported);
}

void* import_memory(const void* handle, int device) {
  Exported exported{};
  std::memcpy(&exported, handle, sizeof exported);
  rule(exported.process != getpid(), error::invalid_value, "a process imports its own memory");
  rule(exported.device == device || can_reach(device, exported.device), error::invalid_device,
       "the exporter's device is no peer");
  const cp::FileDescriptor file(
      open(cp::cat("/proc/", exported.process, "/fd/", exported.file).c_str(), O_RDWR | O_CLOEXEC));
  expect(inode_of(file.get()) == exported.inode, error::invalid_value);
  char* const start = map_shared_file(file.get(), exported.size);
  expect(start, error::out_of_memory);
  add_range({start, exported.size, Range::Kind::imported, device});
  return start;
}

}  // namespace stand_in
