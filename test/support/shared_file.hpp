// The memory that a stand-in driver shares between processes: a file with no name.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

namespace stand_in {

// Negative if that fails.
inline int make_shared_file(size_t size) {
  const int file = memfd_create("stand-in", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, static_cast<off_t>(size)) == 0) return file;
  close(file);
  return -1;
}

// Null if that fails.
inline char* map_shared_file(int file, size_t size) {
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

}  // namespace stand_in
