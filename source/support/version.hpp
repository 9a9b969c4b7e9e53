// Versions of vendors' drivers and compilers, and whether libcp is tested with them.
#pragma once

#include "support/text.hpp"

namespace cp {

// 12.4.127 is {12, 4, 127}, so versions compare in the usual order. Empty if unknown.
using Version = std::vector<uint64_t>;

// The first numbers in `text` that are joined by dots.
Version first_version(std::string_view text);

// Both ends are included: {7, 2} as the newest covers 7.2.4. With no ends, no version is tested.
struct Tested {
  Version oldest;
  Version newest;
};

// One line of CP_DEVICE_STRING_SOFTWARE, such as "ptxas 12.0 (/usr/bin/ptxas): outside the tested 12.1
// to 13.5".
std::string describe_software(std::string_view name, const Version& version, const Tested& tested,
                              std::string_view path = {});

}  // namespace cp
