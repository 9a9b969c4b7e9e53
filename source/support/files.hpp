// Files, folders and the environment. Failures are CP_RESULT_ERROR_SYSTEM with the path and the cause.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cp {

// A variable's value. Empty if it is unset, and always in a setuid program.
std::string environment(const char* name);

// The text for an errno value.
std::string system_message(int error);

std::string read_file(const std::string& path);

// Writes a temporary file and renames it, so that a reader sees the old contents or the new ones.
void write_file(const std::string& path, std::string_view contents, unsigned mode = 0666);

bool is_file(const std::string& path);

// The names in a folder, sorted. Empty if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

// What is before the last slash; "." if there is none.
std::string parent_folder(const std::string& path);

// Real path, size and modification time: this changes when a compiler is replaced, without loading it.
std::string file_identity(const std::string& path);

// A private folder under TMPDIR, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const;

 private:
  std::string path_;
};

// A file's contents, of which only what is looked at is read.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view contents() const { return contents_; }

 private:
  std::string_view contents_;
};

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { close(); }

  int get() const { return descriptor_; }
  void close() noexcept;
  // `name` is for error messages.
  std::string read_all(const std::string& name) const;
  void write_all(std::string_view contents, const std::string& name) const;

 private:
  int descriptor_;
};

}  // namespace cp
