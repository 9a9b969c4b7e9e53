// Reading binary input that may be truncated or wrong.
#pragma once

#include <cstring>
#include <string_view>

#include "support/error.hpp"

namespace cp {

// Reads past the end fail with INVALID_IMAGE and the input's name. Both views must outlive it.
class Bytes {
 public:
  Bytes(std::string_view bytes, std::string_view name) : bytes_(bytes), name_(name) {}

  size_t size() const { return bytes_.size(); }
  std::string_view name() const { return name_; }
  std::string_view view() const { return bytes_; }

  Bytes part(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) refuse("is truncated or damaged");
    return {bytes_.substr(offset, size), name_};
  }

  // In this machine's byte order, at any alignment.
  template <class Value>
  Value at(uint64_t offset) const {
    Value value;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
    std::memcpy(&value, part(offset, sizeof value).bytes_.data(), sizeof value);
    return value;
  }

  // Up to a NUL.
  std::string_view text_at(uint64_t offset) const {
    return part(offset, bytes_.find('\0', offset) - offset).bytes_;
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name_, ' ', cause...);
  }

 private:
  std::string_view bytes_;
  std::string_view name_;
};

}  // namespace cp
