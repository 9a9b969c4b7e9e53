#include "build/produce.hpp"

#include <algorithm>

#include "build/disk_cache.hpp"
#include "build/entries.hpp"
#include "build/inputs.hpp"
#include "build/instances.hpp"
#include "build/parts.hpp"
#include "build/surroundings.hpp"
#include "support/error.hpp"
#include "support/library.hpp"
#include "support/log.hpp"

namespace cp::build {
namespace {

// A bundle brings options of its own, and for some OpenCL drivers source. The key holds its bytes, but not
// the files that those name.
bool bundles_read_files(const Job& given, const Job& translated) {
  return std::ranges::count(given.units, CP_FORMAT_BUNDLE, &Unit::format) &&
         (std::ranges::count(translated.units, CP_FORMAT_OPENCL_C, &Unit::format) ||
          !surroundings_of(translated, {}).doubt.empty());
}

}  // namespace

std::string key_of(const Toolchain& toolchain, const Job& job, Stage stage) {
  const Surroundings surroundings = surroundings_of(job, toolchain.system_includes());
  if (surroundings.doubt.empty())
    return fingerprint(job, surroundings.parts + Strings{cat(stage), own_identity(), toolchain.identity()});
  write_log(CP_LOG_LEVEL_INFO, job.units.at(0).name, " is not cached, because of ", surroundings.doubt);
  return {};
}

bool produce(const Toolchain& toolchain, const Job& job, Stage stage, const std::string& key, CacheUse use,
             Artifact& artifact) {
  const auto cache =
      key.empty() || use == CacheUse::none ? std::nullopt : std::optional<DiskCache>(std::in_place);
  if (auto found = cache ? cache->find(key) : std::nullopt) {
    artifact = std::move(*found);
    return true;
  }
  if (use == CacheUse::only)
    fail(CP_RESULT_ERROR_NOT_FOUND, "the build is not in the disk cache, and CP_BUILD_CACHE_ONLY is set");
  Job translated = translate(toolchain, with_bundles_opened(toolchain, job), artifact.log);
  if (stage == Stage::link) {
    link_parts(toolchain, translated, artifact);
    require_instances(translated, artifact.kernels);
    if (artifact.kernels.empty()) artifact.log += note_on_templates(job);
  } else {
    require_parts_linkable(toolchain, translated);
    artifact.target = job.target;
  }
  artifact.job = std::move(translated);
  // A header that was edited while the compiler ran must not be stored under its old contents.
  if (cache && key_of(toolchain, job, stage) == key && !bundles_read_files(job, artifact.job))
    cache->store(key, artifact);
  return false;
}

}  // namespace cp::build
