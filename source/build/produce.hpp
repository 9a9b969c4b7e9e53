// From a job to its artifact: out of the disk cache, or through the toolchain.
#pragma once

#include "build/toolchain.hpp"

namespace cp::build {

enum class Stage { compile, link };

enum class CacheUse { none, usual, only };

// Everything that the artifact depends on, hashed. Empty if that cannot be known.
std::string key_of(const Toolchain& toolchain, const Job& job, Stage stage);

// Returns whether the artifact came from the cache; an empty key bypasses that. The artifact's log and report
// are filled even when this fails.
bool produce(const Toolchain& toolchain, const Job& job, Stage stage, const std::string& key, CacheUse use,
             Artifact& artifact);

}  // namespace cp::build
