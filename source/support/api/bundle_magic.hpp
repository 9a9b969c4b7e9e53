#pragma once

#include <string_view>

namespace cp {

// How every entry of a bundle begins. As in PNG, the odd bytes show up a transfer in text mode.
inline constexpr std::string_view bundle_magic{
    "\x89"
    "CPB\r\n\x1a\n",
    8};

// How the binaries of the adapters on SPIR-V begin: the driver's own, with its kernels and variables.
inline constexpr std::string_view described_binary_magic{
    "\x89"
    "CPN\r\n\x1a\n",
    8};

}  // namespace cp
