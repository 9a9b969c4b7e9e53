#include "support/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "support/error.hpp"
#include "support/leftovers.hpp"
#include "support/limits.hpp"
#include "support/pending_file.hpp"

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

std::string read_to_end(const FileDescriptor& file, const std::string& name, const SizeLimit* limit) {
  struct stat status{};
  fstat(file.get(), &status);
  if (limit) limit->check(status.st_size, name);
  std::string contents(std::max<size_t>(status.st_size + 1, 4096), '\0');
  for (size_t used = 0;;) {
    if (limit) limit->check(used, name);
    if (used == contents.size())
      contents.resize(limit && 2 * used >= limit->bytes() ? limit->bytes() + 1 : 2 * used);
    const ssize_t count = read(file.get(), contents.data() + used, contents.size() - used);
    if (count < 0 && errno != EINTR) fail_on("read", name);
    if (count > 0) used += count;
    if (count == 0) {
      contents.resize(used);
      return contents;
    }
  }
}

FileDescriptor open_to_read(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_on("read", path);
  return FileDescriptor(descriptor);
}

// Part of the name of everything temporary, by which a process finds its own again, even after an exec.
// A process id alone would not do: containers and machines that share a folder use the same ones.
std::string process_tag() {
  utsname machine{};
  uname(&machine);
  struct stat id_space{};
  stat("/proc/self/ns/pid", &id_space);
  return hex(std::hash<std::string>()(cat(machine.nodename, ' ', id_space.st_ino, ' ', getpid()))).substr(2);
}

std::string temporary_root() {
  const std::string root = environment("TMPDIR");
  return root.empty() ? "/tmp" : real_path(root);
}

std::string temporary_folder_prefix() { return cat("libcp-", process_tag(), '-'); }
std::string pending_file_suffix() { return cat('-', process_tag(), ".tmp"); }

void remove_tree(const std::string& root) {
  const auto remove_one = [](const char* path, const struct stat*, int, FTW*) {
    std::remove(path);
    return 0;
  };
  constexpr int most_open_folders = 8;
  nftw(root.c_str(), remove_one, most_open_folders, FTW_DEPTH | FTW_PHYS);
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
  return read_to_end(*this, name, nullptr);
}

void FileDescriptor::write_all(std::string_view contents, const std::string& name) const {
  while (!contents.empty()) {
    const ssize_t count = write(descriptor_, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) fail_on("write", name);
    if (count > 0) contents.remove_prefix(count);
  }
}

std::string read_file(const std::string& path) { return open_to_read(path).read_all(path); }

std::string read_file(const std::string& path, const SizeLimit& limit) {
  return read_to_end(open_to_read(path), path, &limit);
}

PendingFile::PendingFile(const std::string& path, std::string_view contents, unsigned mode) : path_(path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    // A device or a pipe, such as /dev/null, must be written to and not replaced.
    const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (file.get() < 0) fail_on("write", path);
    file.write_all(contents, path);
    return;
  }
  uint32_t unique = 0;
  if (getrandom(&unique, sizeof unique, 0) < 0) fail_on("name a temporary file for", path);
  path_ = real_path(path);
  temporary_ = cat(path_, '.', hex(unique), pending_file_suffix());
  const FileDescriptor file(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file.get() < 0) fail_on("write", path);
  try {
    file.write_all(contents, path);
  } catch (...) {
    unlink(temporary_.c_str());
    throw;
  }
}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::commit() {
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) fail_on("write", path_);
  temporary_.clear();
}

void write_file(const std::string& path, std::string_view contents, unsigned mode) {
  PendingFile(path, contents, mode).commit();
}

bool is_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

// libstdc++'s directory_iterator, and so its remove_all, ends the process when an allocation fails.
std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder && errno == ENOMEM) throw std::bad_alloc();
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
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

// A compiler looks for `#include "../x.h"` beside its copy of the source first. So the folder lies this deep
// inside one that is just as private, where no such path leads to another program's file in TMPDIR.
constexpr std::string_view private_levels = "/_/_/_/_/_/_/_/_/_/_/_/_";

MappedFile::MappedFile(const std::string& path) {
  const FileDescriptor file = open_to_read(path);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size == 0) return;
  const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) fail_on("read", path);
  contents_ = {static_cast<const char*>(start), static_cast<size_t>(size)};
}

MappedFile::~MappedFile() { munmap(const_cast<char*>(contents_.data()), contents_.size()); }

TemporaryFolder::TemporaryFolder() : path_(cat(temporary_root(), '/', temporary_folder_prefix(), "XXXXXX")) {
  const size_t top = path_.size();
  path_.reserve(top + private_levels.size());
  if (!mkdtemp(path_.data())) fail_on("create the temporary folder", path_);
  while (path_.size() < top + private_levels.size()) {
    if (mkdir(path_.append("/_").c_str(), S_IRWXU) == 0) continue;
    const int cause = errno;
    path_.resize(top);
    remove_tree(path_);
    errno = cause;
    fail_on("fill the temporary folder", path_);
  }
}

TemporaryFolder::~TemporaryFolder() {
  path_.resize(path_.size() - private_levels.size());
  remove_tree(path_);
}

std::string TemporaryFolder::operator/(std::string_view name) const { return cat(path_, '/', name); }

void remove_own_temporary_folders() {
  const std::string root = temporary_root();
  const std::string prefix = temporary_folder_prefix();
  for (const std::string& name : list_folder(root))
    if (name.starts_with(prefix)) remove_tree(cat(root, '/', name));
}

void remove_own_pending_files(const std::string& folder) {
  const std::string suffix = pending_file_suffix();
  for (const std::string& name : list_folder(folder))
    if (name.ends_with(suffix)) unlink(cat(folder, '/', name).c_str());
}

}  // namespace cp
