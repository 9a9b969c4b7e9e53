// A second process, which exports memory for a test to import.
#pragma once

#include <sys/types.h>

#include "harness/data.hpp"

namespace conformance {

inline constexpr const char* partner_option = "--partner";

class Partner {
 public:
  // Its allocation holds `contents`, on the device at this place in devices().
  explicit Partner(const std::string& contents, size_t device_index = 0);
  Partner(const Partner&) = delete;
  Partner& operator=(const Partner&) = delete;
  ~Partner();

  const std::string& ticket() const { return ticket_; }
  // The allocation as the partner now reads it.
  std::string bytes() const;
  // It frees the memory and exits. False if it failed.
  bool end();

 private:
  int socket_ = -1;
  pid_t process_ = 0;
  std::string ticket_;
};

// The main function of that process.
void serve_as_partner();

}  // namespace conformance
