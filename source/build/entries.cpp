#include "build/entries.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "build/bundle.hpp"
#include "build/inputs.hpp"
#include "build/instances.hpp"
#include "build/parts.hpp"

namespace cp::build {
namespace {

// The entry of a compile has no binary.
bool is_ready(const Toolchain& toolchain, const Artifact& entry, const std::string& target) {
  return !entry.binary.empty() && runs_on(toolchain, entry, target);
}

// An option such as -arch=sm_80 only confirmed the target of the earlier build, and would contradict another.
Job for_target(Job earlier, const std::string& target) {
  if (earlier.target == target) return earlier;
  const Strings options = std::exchange(earlier.options, {});
  for (size_t at = 0; at < options.size(); ++at) {
    const std::string name = options[at].substr(0, options[at].find('='));
    if (!is_one_of(name, {"-arch", "--gpu-architecture", "--offload-arch"})) {
      earlier.options.push_back(options[at]);
    } else if (name == options[at]) {
      ++at;  // Its value is the next word.
    }
  }
  return earlier;
}

}  // namespace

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
  if (!best) {
    // This target's own IR, or else that of the newest older one.
    const auto rank = [&](const Artifact& each) {
      return std::tuple(each.job.target == target, each.job.target.size(), each.job.target);
    };
    for (Artifact& entry : entries) {
      if (toolchain.can_rebuild(entry.job, target) && (!best || rank(entry) > rank(*best))) best = &entry;
    }
  }
  if (!best) {
    throw NothingForTarget("the bundle ", bundle.name, " has nothing that runs on ", target,
                           "; it was built for ", join(targets));
  }
  return std::move(*best);
}

Job with_bundles_opened(const Toolchain& toolchain, Job job) {
  for (Unit& unit : std::exchange(job.units, {})) {
    if (unit.format == CP_FORMAT_BUNDLE) {
      add_translated(job, for_target(pick_entry(toolchain, unit, job.target).job, job.target));
    } else {
      job.units.push_back(std::move(unit));
    }
  }
  return job;
}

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

}  // namespace cp::build
