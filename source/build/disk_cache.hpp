// Artifacts by fingerprint. The cache only saves time: whatever goes wrong with it is logged, and the build
// goes on.
#pragma once

#include <optional>

#include "build/bundle.hpp"
#include "support/cache_folder.hpp"

namespace cp::build {

class DiskCache {
 public:
  std::optional<Artifact> find(const std::string& key) const;
  void store(const std::string& key, const Artifact& artifact) const;

 private:
  CacheFolder folder_;
};

}  // namespace cp::build
