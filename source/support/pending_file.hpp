#pragma once

#include <string>
#include <string_view>

namespace cp {

// write_file in two steps. Until commit(), the contents are in a temporary file, which ends with this object.
class PendingFile {
 public:
  PendingFile(const std::string& path, std::string_view contents, unsigned mode = 0666);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  void commit();

 private:
  std::string path_;
  std::string temporary_;
};

}  // namespace cp
