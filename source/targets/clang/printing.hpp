// Formats what a kernel passed to printf.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace cp::clang {

// What a conversion reads: an int, 64 bits of a number or pointer, or a string's address in this process.
enum class PrintedKind { narrow, wide, string };

// `next` gives the bits of each argument in turn. A conversion that CUDA lacks, such as %n, stays as it is.
std::string printed_text(std::string_view format, const std::function<uint64_t(PrintedKind)>& next);

}  // namespace cp::clang
