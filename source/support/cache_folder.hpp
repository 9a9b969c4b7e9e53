// The disk cache's folder: where it is, what it holds and how large it may grow.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cp {

class CacheFolder {
 public:
  struct File {
    std::string path;
    uint64_t bytes;
    int64_t used;  // Nanoseconds since the epoch.
    bool partial;  // Being written, or left by a writer that was killed.
  };

  // Reads CP_CACHE_DIR and CP_CACHE_SIZE. Fails with INVALID_ARGUMENT if the size is not one.
  CacheFolder();

  // Empty if the cache is off.
  const std::string& path() const { return path_; }
  uint64_t limit() const { return limit_; }

  // `key` is 64 hexadecimal digits.
  std::string entry_path(const std::string& key) const;

  // Creates the folder, private to the user. Fails if it cannot, or if other users could plant code in it.
  void open() const;

  // The cache's own files, least recently used first.
  std::vector<File> files() const;

  // Removes abandoned partial files, and the least recently used entries beyond the limit.
  void trim() const;

 private:
  std::string path_;
  uint64_t limit_;
};

}  // namespace cp
