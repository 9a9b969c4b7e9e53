// Memory of other devices and of other processes. An exported allocation is a dma-buf, whose descriptor the
// importer takes from the exporter. Intel's IPC handles hold the same descriptor, but in a layout that
// changes with the driver, and only recent drivers carry it to another process themselves.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "level_zero/runtime.hpp"
#include "support/files.hpp"

namespace cp::level_zero {
namespace {

constexpr ze_external_memory_type_flags_t dma_buf = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;

// Tells files apart, since descriptors are used again.
struct FileId {
  uint64_t file_system = 0;
  uint64_t inode = 0;

  bool operator==(const FileId&) const = default;
};

FileId id_of(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? FileId{status.st_dev, status.st_ino} : FileId{};
}

// Some drivers close a descriptor that they gave or were given, and others leave that to the caller.
void close_if_open(int descriptor, const FileId& id) {
  if (id_of(descriptor) == id) close(descriptor);
}

struct Handle {
  int32_t process;
  int32_t descriptor;
  FileId file;
  uint64_t policy;
};

[[noreturn]] void refuse_stale(const Handle& handle) {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ticket's process ", handle.process,
       " has ended, or has freed the memory");
}

// A dma-buf cannot be opened through /proc.
int take_descriptor(const Handle& handle) {
  const auto checked = [&](long result) {
    const int error = errno;
    if (result >= 0) return static_cast<int>(result);
    if (error == ESRCH || error == EBADF) refuse_stale(handle);
    fail(error == ENOSYS ? CP_RESULT_ERROR_UNSUPPORTED : CP_RESULT_ERROR_SYSTEM,
         "taking a descriptor from process ", handle.process, " failed: ", system_message(error),
         "; pidfd_getfd needs Linux 5.6, and permission to trace that process");
  };
  const FileDescriptor process(checked(syscall(SYS_pidfd_open, handle.process, 0)));
  const int descriptor = checked(syscall(SYS_pidfd_getfd, process.get(), handle.descriptor, 0));
  if (id_of(descriptor) == handle.file) return descriptor;
  close(descriptor);
  refuse_stale(handle);
}

class Exported final : public runtime::SharedMemory {
 public:
  Exported(Runtime& runtime, size_t size) : runtime_(runtime), size_(size) {}

  // An open descriptor would keep the memory.
  ~Exported() override {
    if (pointer)
      runtime::finish("freeing memory", [&] { runtime_.free(CP_MEMORY_KIND_DEVICE, pointer, size_); });
    // With no GPU, Intel's driver names descriptor 0, which it never opened.
    if (own_.descriptor > 0) close_if_open(own_.descriptor, own_.file);
  }

  void allocate(cp_access_flags_t policy) {
    const ze_external_memory_export_desc_t desc{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC, nullptr,
                                                dma_buf};
    pointer = runtime_.allocate_with(CP_MEMORY_KIND_DEVICE, size_, policy, &desc);
    ze_external_memory_export_fd_t file{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, nullptr, dma_buf, -1};
    ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, &file};
    check(ze.MemGetAllocProperties(runtime_.context(), pointer, &properties, nullptr), "exporting memory");
    own_ = {getpid(), file.fd, id_of(file.fd), policy};
    handle.assign(reinterpret_cast<const char*>(&own_), sizeof own_);
  }

 private:
  Runtime& runtime_;
  size_t size_;
  Handle own_{};
};

class Imported final : public runtime::SharedMemory {
 public:
  Imported(Runtime& runtime, bool uncached) : runtime_(runtime), uncached_(uncached) {}
  ~Imported() override {
    if (!pointer) return;
    ze_context_handle_t context = runtime_.context();
    runtime_.device().driver().peer_memory.remove(runtime_.device().handle(), pointer);
    log_failure(uncached_ ? ze.MemCloseIpcHandle(context, pointer) : ze.MemFree(context, pointer),
                "unmapping another process's memory");
  }

  void open(const Handle& other, size_t size) {
    // Another import of this file must not get the descriptor's number between the driver's close and ours.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const int descriptor = take_descriptor(other);
    void* start = nullptr;
    const ze_result_t result = uncached_ ? map_uncached(descriptor, &start) : map(descriptor, size, &start);
    close_if_open(descriptor, other.file);
    check(result, "mapping another process's memory");
    pointer = start;
    runtime_.map_for_peers(pointer, size);
  }

 private:
  ze_result_t map(int descriptor, size_t size, void** start) const {
    const ze_external_memory_import_fd_t file{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr, dma_buf,
                                              descriptor};
    const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, &file};
    return ze.MemAllocDevice(runtime_.context(), &desc, size, 0, runtime_.device().handle(), start);
  }

  // Intel's drivers ignore the flags of an allocation that imports, but not those of an IPC handle. In each
  // of their layouts, a descriptor and then zeros stand for the whole of a device's allocation.
  ze_result_t map_uncached(int descriptor, void** start) const {
    ze_ipc_mem_handle_t ipc{};
    std::memcpy(ipc.data, &descriptor, sizeof descriptor);
    return ze.MemOpenIpcHandle(runtime_.context(), runtime_.device().handle(), ipc,
                               ZE_IPC_MEMORY_FLAG_BIAS_UNCACHED, start);
  }

  Runtime& runtime_;
  bool uncached_;
};

}  // namespace

// Level Zero has no switch, so access is on from the time that the runtime first asks about the pair.
runtime::Link Device::link_to(const runtime::Device& other) const {
  const auto& peer = static_cast<const Device&>(other);
  if (!reaches(peer)) return {};
  ze_device_p2p_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES};
  check(ze.DeviceGetP2PProperties(handle_, peer.handle_, &properties), "asking about a peer");
  const bool atomics = (properties.flags & ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS) != 0;
  if (&peer != this && !driver_.peer_memory.connect(driver_.context(), handle_, peer.handle_))
    return {.exported_atomics = atomics, .exported_access = true};
  return {.accessible = true, .free = true, .atomics = atomics};
}

bool Device::reaches(const Device& peer) const {
  if (&peer.driver_ != &driver_) return false;
  ze_bool_t reached = &peer == this;
  if (!reached) check(ze.DeviceCanAccessPeer(handle_, peer.handle_, &reached), "asking about a peer");
  return reached;
}

std::unique_ptr<runtime::SharedMemory> Runtime::allocate_exportable(size_t size, cp_access_flags_t policy) {
  auto memory = std::make_unique<Exported>(*this, size);
  memory->allocate(policy);
  return memory;
}

std::unique_ptr<runtime::SharedMemory> Runtime::open_exported(std::string_view handle, size_t size) {
  Handle other{};
  handle.copy(reinterpret_cast<char*>(&other), sizeof other);
  auto memory = std::make_unique<Imported>(*this, (other.policy & CP_ACCESS_BYPASS_L2) != 0);
  memory->open(other, size);
  return memory;
}

}  // namespace cp::level_zero
