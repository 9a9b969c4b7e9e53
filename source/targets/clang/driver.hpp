// Running clang, for the toolchains that are built on it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/clang.hpp"
#include "support/files.hpp"
#include "support/tool.hpp"
#include "targets/clang/kernel_headers.hpp"

namespace cp::clang {

// `text` with `to` in the place of each `from`.
std::string replaced(std::string text, std::string_view from, std::string_view to);

// For Toolchain::compilers.
std::string describe_clang();

// For a cache key. The built-in headers need no entry: they are in the adapter's file, which is in every key.
std::string clang_identity();

// Writes them under `folder`/include.
void write_headers(const TemporaryFolder& folder, std::span<const Header> headers);

// Source whose diagnostics carry `name`.
std::string named_source(std::string_view name, std::string_view code);

// Clang's spelling of an NVRTC option. Those for arithmetic are in math_options.hpp.
std::string respelled(const std::string& option);

// Compiles `input` and returns the output. Adds the diagnostics to `log`, and fails with BUILD_FAILED.
std::string run_clang(const TemporaryFolder& folder, std::string_view input, const Strings& arguments,
                      std::string& log);

// The lines that name the temporary file would make equal builds differ.
std::string without_file_name(std::string ir);

}  // namespace cp::clang
