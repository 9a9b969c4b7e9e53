// The first bytes of libcp's own file formats.
#pragma once

#include <string_view>

namespace cp {

// How every entry of a bundle begins. As in PNG, the unprintable bytes reveal a transfer in text mode.
inline constexpr std::string_view bundle_magic{
    "\x89"
    "CPB\r\n\x1a\n",
    8};

// How a level_zero or opencl binary begins. It holds the driver's binary, and lists kernels and variables.
inline constexpr std::string_view described_binary_magic{
    "\x89"
    "CPN\r\n\x1a\n",
    8};

}  // namespace cp
