#include "support/cache_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp {
namespace {

constexpr size_t key_digits = 64;
constexpr std::string_view suffix = ".cpb";
constexpr int64_t nanoseconds = 1'000'000'000;

uint64_t size_limit() {
  const std::string setting = environment("CP_CACHE_SIZE");
  const std::string text = lower_case(trim(setting));
  if (text.empty()) return uint64_t{1} << 30;
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = parse_number(std::string_view(text).substr(0, digits));
  const std::string_view unit = trim(std::string_view(text).substr(digits));
  unsigned shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool named = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (named && number && *number <= UINT64_MAX >> shift) return *number << shift;
    shift += 10;
  }
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "CP_CACHE_SIZE is '", setting,
       "'; expected a size such as 500M or 2G, or 0 for no cache");
}

std::string location() {
  if (std::string chosen = environment("CP_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const auto xdg = search_path("XDG_CACHE_HOME"); !xdg.empty()) return xdg[0] + "/libcp";
  if (const auto home = search_path("HOME"); !home.empty()) return home[0] + "/.cache/libcp";
  return {};
}

}  // namespace

CacheFolder::CacheFolder() : limit_(size_limit()) {
  if (limit_) path_ = location();
}

std::string CacheFolder::entry_path(const std::string& key) const { return cat(path_, '/', key, suffix); }

void CacheFolder::open() const {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) {
    for (size_t slash = path_.find('/', 1); slash != std::string::npos; slash = path_.find('/', slash + 1)) {
      mkdir(path_.substr(0, slash).c_str(), 0700);
    }
    if ((mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) || stat(path_.c_str(), &status) != 0) {
      fail(CP_RESULT_ERROR_SYSTEM, "cannot create '", path_, "': ", system_message(errno));
    }
  }
  if (!S_ISDIR(status.st_mode)) fail(CP_RESULT_ERROR_SYSTEM, "'", path_, "' is not a folder");
  if ((status.st_uid != geteuid() && status.st_uid != 0) || (status.st_mode & S_IWOTH)) {
    fail(CP_RESULT_ERROR_SYSTEM, "other users can write to '", path_, "'");
  }
}

std::vector<CacheFolder::File> CacheFolder::files() const {
  std::vector<File> found;
  if (path_.empty()) return found;
  for (const std::string& name : list_folder(path_)) {
    if (name.find_first_not_of("0123456789abcdef") != key_digits) continue;
    const std::string_view rest = std::string_view(name).substr(key_digits);
    const bool partial = rest.starts_with(suffix) && rest.ends_with(".tmp");
    std::string path = cat(path_, '/', name);
    struct stat status{};
    if ((rest != suffix && !partial) || lstat(path.c_str(), &status) != 0) continue;
    found.push_back({std::move(path), static_cast<uint64_t>(status.st_size),
                     status.st_mtim.tv_sec * nanoseconds + status.st_mtim.tv_nsec, partial});
  }
  std::ranges::sort(found, {}, &File::used);
  return found;
}

void CacheFolder::trim() const {
  const int64_t abandoned = (std::time(nullptr) - 600) * nanoseconds;
  const std::vector<File> all = files();
  uint64_t total = 0;
  for (const File& file : all) total += file.partial ? 0 : file.bytes;
  for (const File& file : all) {
    if (file.partial ? file.used > abandoned : total <= limit_) continue;
    unlink(file.path.c_str());
    if (!file.partial) total -= file.bytes;
  }
}

}  // namespace cp
