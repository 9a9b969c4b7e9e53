// Showing and clearing the disk cache, which the adapters fill.
#include <unistd.h>

#include <cerrno>

#include "generated/loader_api.hpp"
#include "support/cache_folder.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace cp::loader {

void api::cache_get_info(cp_cache_info_t& info) {
  thread_local std::string path;
  const CacheFolder folder;
  path = folder.path();
  info = {path.c_str(), 0, 0, folder.limit()};
  for (const CacheFolder::File& file : folder.files()) {
    info.entries += file.partial ? 0 : 1;
    info.bytes += file.bytes;
  }
}

void api::cache_clear() {
  for (const CacheFolder::File& file : CacheFolder().files()) {
    if (unlink(file.path.c_str()) != 0 && errno != ENOENT) {
      fail(CP_RESULT_ERROR_SYSTEM, "cannot remove '", file.path, "': ", system_message(errno));
    }
  }
}

}  // namespace cp::loader
