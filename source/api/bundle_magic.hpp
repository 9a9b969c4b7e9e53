#pragma once

#include <string_view>

namespace cp {

// How every entry of a bundle begins. As in PNG, the odd bytes show up a transfer in text mode.
inline constexpr std::string_view bundle_magic{
    "\x89"
    "CPB\r\n\x1a\n",
    8};

}  // namespace cp
