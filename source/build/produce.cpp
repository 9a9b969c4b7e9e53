#include "build/produce.hpp"

#include <algorithm>
#include <utility>

#include "build/disk_cache.hpp"
#include "build/inputs.hpp"
#include "build/instances.hpp"
#include "build/surroundings.hpp"
#include "support/error.hpp"
#include "support/library.hpp"
#include "support/log.hpp"

namespace cp::build {
namespace {

// The entry of a compile has no binary.
bool is_ready(const Toolchain& toolchain, const Artifact& entry, const std::string& target) {
  return !entry.binary.empty() && toolchain.runs_on(entry, target);
}

// The entry for exactly this target, or else the last that runs on it. Failing those, one whose IR can be
// built again.
Artifact pick_entry(const Toolchain& toolchain, const Unit& bundle, const std::string& target) {
  std::vector<Artifact> entries = read_bundle(bundle.code, bundle.name);
  const Strings exact = toolchain.exact_targets(target);
  Strings targets;
  Artifact* best = nullptr;
  for (Artifact& entry : entries) {
    targets.push_back(entry.target);
    if (!is_ready(toolchain, entry, target)) continue;
    if (!best || std::ranges::count(exact, entry.target) || !std::ranges::count(exact, best->target))
      best = &entry;
  }
  for (const bool only_exact : {true, false}) {
    for (Artifact& entry : entries) {
      if (!best && (!only_exact || entry.job.target == target) && toolchain.can_rebuild(entry.job, target))
        best = &entry;
    }
  }
  if (!best) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "the bundle ", bundle.name, " has nothing that runs on ", target,
         "; it was built for ", join(targets));
  }
  return std::move(*best);
}

Job with_bundles_opened(const Toolchain& toolchain, Job job) {
  for (Unit& unit : std::exchange(job.units, {})) {
    if (unit.format == CP_FORMAT_BUNDLE) {
      add_translated(job, pick_entry(toolchain, unit, job.target).job);
    } else {
      job.units.push_back(std::move(unit));
    }
  }
  return job;
}

// If the job is one bundle, whose binary already is what the job asks for, this makes that the artifact.
bool take_from_bundle(const Toolchain& toolchain, const Job& job, Artifact& artifact) {
  if (job.units.size() != 1 || job.units[0].format != CP_FORMAT_BUNDLE) return false;
  Artifact entry = pick_entry(toolchain, job.units[0], job.target);
  Job asked{job.target, {}, job.options, job.rules, job.managed, job.constants, job.instances};
  adopt_instances(asked, entry.job);
  if (!is_ready(toolchain, entry, job.target) || !serves_as_it_is(entry, asked)) return false;
  artifact = std::move(entry);
  refuse_rules(asked, artifact, "it is in a binary", artifact.report);
  require_instances(asked, artifact.kernels);
  return true;
}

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

bool produce(const Toolchain& toolchain, const Job& job, Stage stage, const std::string& key,
             Artifact& artifact) {
  if (stage == Stage::link && take_from_bundle(toolchain, job, artifact)) return false;
  const auto cache = key.empty() ? std::nullopt : std::optional<DiskCache>(std::in_place);
  if (auto found = cache ? cache->find(key) : std::nullopt) {
    artifact = std::move(*found);
    return true;
  }
  Job translated = translate(toolchain, with_bundles_opened(toolchain, job), artifact.log);
  if (stage == Stage::link) {
    link(toolchain, translated, artifact);
    require_instances(translated, artifact.kernels);
    if (artifact.kernels.empty()) artifact.log += note_on_templates(job);
  } else {
    require_linkable(toolchain, translated);
    artifact.target = job.target;
  }
  artifact.job = std::move(translated);
  // A header that was edited while the compiler ran must not be stored under its old contents.
  if (cache && key_of(toolchain, job, stage) == key && !bundles_read_files(job, artifact.job))
    cache->store(key, artifact);
  return false;
}

}  // namespace cp::build
