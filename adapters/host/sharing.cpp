// Shared memory is a file with no name, which an importer opens through the exporter's descriptor. So nothing
// is left behind, however the processes end.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>

#include "runtime.hpp"
#include "support/files.hpp"

namespace cp::host {
namespace {

struct Handle {
  int32_t process;
  int32_t descriptor;
  uint64_t serial;  // In the file's name, since descriptors are reused.
};

std::string name_of(const Handle& handle) { return cat("libcp-", handle.serial); }

[[noreturn]] void raise(const char* doing) {
  const int error = errno;
  fail(error == ENOMEM || error == ENOSPC ? CP_RESULT_ERROR_OUT_OF_MEMORY : CP_RESULT_ERROR_SYSTEM, doing,
       " failed: ", system_message(error));
}

// Whether the link in /proc leads to the file of this handle.
bool leads_to(const std::string& link, const Handle& handle) {
  std::array<char, 128> target{};
  const bool found = readlink(link.c_str(), target.data(), target.size() - 1) > 0;
  if (!found && errno != ENOENT) raise(cat("reading the exporter's ", link).c_str());
  return split(target.data(), ' ')[0].ends_with("memfd:" + name_of(handle));
}

class Mapping final : public runtime::SharedMemory {
 public:
  explicit Mapping(size_t size) : size_(size) {}
  ~Mapping() override {
    // In whole pages, or ThreadSanitizer remembers the accesses for whatever is mapped here next.
    const size_t page = getpagesize();
    if (pointer) munmap(pointer, (size_ + page - 1) / page * page);
  }

  void create() {
    Handle own{getpid(), 0,
               static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count())};
    own.descriptor = file_.emplace(memfd_create(name_of(own).c_str(), MFD_CLOEXEC)).get();
    if (own.descriptor < 0) raise("creating shared memory");
    if (ftruncate(own.descriptor, static_cast<off_t>(size_)) != 0) raise("sizing shared memory");
    map(own.descriptor);
    handle.assign(reinterpret_cast<const char*>(&own), sizeof own);
  }

  void open(const Handle& other) {
    const auto require_same_file = [&](const std::string& link) {
      if (leads_to(link, other)) return;
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ticket's process ", other.process,
           " has ended, or has freed the memory");
    };
    const std::string path = cat("/proc/", other.process, "/fd/", other.descriptor);
    require_same_file(path);
    const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    if (file.get() < 0) raise("opening another process's memory");
    require_same_file(cat("/proc/self/fd/", file.get()));  // The exporter may have been quicker.
    map(file.get());
  }

 private:
  void map(int descriptor) {
    void* start = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) raise("mapping shared memory");
    pointer = start;
  }

  size_t size_;
  std::optional<FileDescriptor> file_;
};

}  // namespace

std::unique_ptr<runtime::SharedMemory> Runtime::allocate_exportable(size_t size,
                                                                    cp_access_flags_t /*policy*/) {
  require_physical(size);
  auto mapping = std::make_unique<Mapping>(size);
  mapping->create();
  return mapping;
}

std::unique_ptr<runtime::SharedMemory> Runtime::open_exported(std::string_view handle, size_t size) {
  Handle other{};
  handle.copy(reinterpret_cast<char*>(&other), sizeof other);
  auto mapping = std::make_unique<Mapping>(size);
  mapping->open(other);
  return mapping;
}

}  // namespace cp::host
