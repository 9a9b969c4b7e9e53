// The stored form of builds: bundles, and the disk cache's entries. docs/programs.md has the layout.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "build/job.hpp"

namespace cp::build {

// How every entry begins. As in PNG, the odd bytes show up a transfer in text mode.
inline constexpr std::string_view bundle_magic = "\211CPB\r\n\x1a\n";

// One entry. A bundle is one or more, end to end.
std::string write_bundle(const Artifact& artifact);

// Fails with INVALID_IMAGE, naming `name`, if an entry is truncated, damaged or of a newer version.
std::vector<Artifact> read_bundle(std::string_view bytes, const std::string& name);

// SHA-256, in hexadecimal, of a job and of whatever else its output depends on.
std::string fingerprint(const Job& job, const std::vector<std::string>& surroundings);

}  // namespace cp::build
