// The input is a file in the cache's folder, and its first line also CP_CACHE_SIZE.
#include <cstdlib>

#include "build/disk_cache.hpp"
#include "sealed.hpp"
#include "support/files.hpp"
#include "target.hpp"

namespace cp {

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
bool fuzz::feed(std::string_view input) {
  static const TemporaryFolder folder;
  setenv("CP_CACHE_DIR", folder.path().c_str(), 1);
  setenv("CP_CACHE_SIZE", std::string(input.substr(0, input.find('\n'))).c_str(), 1);
  accepts([] { const CacheFolder sized; });
  unsetenv("CP_CACHE_SIZE");

  const bool keyed = input.size() >= 64 && input.find_first_not_of("0123456789abcdef") >= 64;
  const std::string key = keyed ? std::string(input.substr(0, 64)) : std::string(64, '0');
  const std::string path = CacheFolder().entry_path(key);
  const build::DiskCache cache;
  std::optional<build::Artifact> found;
  for (const std::string& entry : {std::string(input), sealed(input, key.size())}) {
    if (found) break;
    write_file(path, entry);
    found = cache.find(key);  // Whatever the file holds, this does not fail.
  }
  if (found) {
    cache.store(key, *found);
    const auto again = cache.find(key);
    require(again && build::write_bundle(*again) == build::write_bundle(*found), "what was stored is found");
  }
  std::remove(path.c_str());
  return found.has_value();
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace cp
