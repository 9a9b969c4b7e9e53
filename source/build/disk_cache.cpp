#include "build/disk_cache.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/log.hpp"

namespace cp::build {
namespace {

// A write past RLIMIT_FSIZE would end the process with SIGXFSZ.
bool may_write(size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

}  // namespace

// An entry is its key, which shows up a file under the wrong name, and then a bundle with its checksum.

std::optional<Artifact> DiskCache::find(const std::string& key) const {
  const std::string path = folder_.entry_path(key);
  if (folder_.path().empty() || !is_file(path)) return std::nullopt;
  try {
    folder_.open();
    const std::string entry = read_file(path);
    if (!entry.starts_with(key)) fail(CP_RESULT_ERROR_INVALID_IMAGE, path, " does not hold its key");
    Artifact artifact = std::move(read_bundle(std::string_view(entry).substr(key.size()), path).front());
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // It is now the last to be evicted.
    write_log(CP_LOG_LEVEL_INFO, "cache hit: ", path);
    return artifact;
  } catch (const Error& error) {
    write_log(CP_LOG_LEVEL_INFO, "not using a cache entry: ", error.what());
    return std::nullopt;
  }
}

void DiskCache::store(const std::string& key, const Artifact& artifact) const {
  if (folder_.path().empty()) return;
  const std::string entry = key + write_bundle(artifact);
  if (entry.size() > folder_.limit() || !may_write(entry.size())) {
    return write_log(CP_LOG_LEVEL_INFO, "not caching a build of ", entry.size(),
                     " bytes: it is over the limit");
  }
  try {
    folder_.open();
    write_file(folder_.entry_path(key), entry, 0600);
  } catch (const Error& error) {
    static std::atomic_flag warned;
    write_log(warned.test_and_set() ? CP_LOG_LEVEL_INFO : CP_LOG_LEVEL_WARNING,
              "builds are not being cached: ", error.what());
    return;
  }
  folder_.trim();
}

}  // namespace cp::build
