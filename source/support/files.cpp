#include "support/files.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "support/error.hpp"

namespace cp {
namespace {

[[noreturn]] void fail_on(std::string_view action, const std::string& path) {
  const int error = errno;
  fail(CP_RESULT_ERROR_SYSTEM, "cannot ", action, " '", path, "': ", system_message(error));
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const auto real = std::filesystem::canonical(path, error);
  return error ? path : real.string();
}

}  // namespace

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

std::string system_message(int error) { return std::generic_category().message(error); }

void FileDescriptor::close() noexcept {
  if (descriptor_ >= 0) ::close(descriptor_);
  descriptor_ = -1;
}

std::string FileDescriptor::read_all(const std::string& name) const {
  struct stat status{};
  fstat(descriptor_, &status);
  std::string contents(std::max<size_t>(status.st_size + 1, 4096), '\0');
  for (size_t used = 0;;) {
    if (used == contents.size()) contents.resize(2 * used);
    const ssize_t count = read(descriptor_, contents.data() + used, contents.size() - used);
    if (count < 0 && errno != EINTR) fail_on("read", name);
    if (count > 0) used += count;
    if (count == 0) {
      contents.resize(used);
      return contents;
    }
  }
}

void FileDescriptor::write_all(std::string_view contents, const std::string& name) const {
  while (!contents.empty()) {
    const ssize_t count = write(descriptor_, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) fail_on("write", name);
    if (count > 0) contents.remove_prefix(count);
  }
}

std::string read_file(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) fail_on("read", path);
  return file.read_all(path);
}

void write_file(const std::string& path, std::string_view contents, unsigned mode) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    // A device or a pipe, such as /dev/null, must be written to and not replaced.
    const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (file.get() < 0) fail_on("write", path);
    file.write_all(contents, path);
    return;
  }
  uint64_t unique = 0;
  if (getrandom(&unique, sizeof unique, 0) < 0) fail_on("name a temporary file for", path);
  const std::string destination = real_path(path);
  const std::string temporary = cat(destination, '.', hex(unique), ".tmp");
  const FileDescriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file.get() < 0) fail_on("write", path);
  try {
    file.write_all(contents, path);
    if (rename(temporary.c_str(), destination.c_str()) != 0) fail_on("write", path);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

bool is_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string parent_folder(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string file_identity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return path + " absent";
  return cat(real_path(path), ' ', status.st_size, ' ', status.st_mtim.tv_sec, '.', status.st_mtim.tv_nsec);
}

TemporaryFolder::TemporaryFolder() {
  const std::string root = environment("TMPDIR");
  path_ = (root.empty() ? "/tmp" : real_path(root)) + "/libcp-XXXXXX";
  if (!mkdtemp(path_.data())) fail_on("create the temporary folder", path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::operator/(std::string_view name) const { return cat(path_, '/', name); }

}  // namespace cp
