#include "build/product.hpp"

#include <algorithm>

#include "build/disk_cache.hpp"
#include "build/includes.hpp"
#include "policy/names.hpp"
#include "support/error.hpp"
#include "support/library.hpp"
#include "support/log.hpp"

namespace cp::build {
namespace {

// The entry for exactly this target, or else the last that runs on it. Failing those, one whose IR can be
// built again.
Product pick_entry(const Toolchain& toolchain, const Unit& bundle, const std::string& target) {
  std::vector<Product> entries = read_bundle(bundle.code, bundle.name);
  std::vector<std::string> targets;
  Product* best = nullptr;
  for (Product& entry : entries) {
    targets.push_back(entry.artifact.target);
    if (!toolchain.runs_on(entry.artifact, target)) continue;
    if (!best || entry.artifact.target.starts_with(target) || !best->artifact.target.starts_with(target))
      best = &entry;
  }
  for (Product& entry : entries) {
    if (!best && toolchain.can_rebuild(entry.job, target)) best = &entry;
  }
  if (!best) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "the bundle ", bundle.name, " has nothing that runs on ", target,
         "; it was built for ", join(targets));
  }
  return std::move(*best);
}

// Whether a bundle's binary already is what the job asks for, so that no compiler is needed.
bool serves(const Product& entry, const Job& job) {
  const auto needs_lowering = [&](const policy::Rule& rule) {
    return !rule.optional || std::ranges::any_of(entry.artifact.kernels, [&](const KernelInfo& kernel) {
      return policy::matches(rule.kernel, kernel.symbol);
    });
  };
  const auto must_move_out = [&](const VariableInfo& variable) {
    return !variable.external && policy::is_listed(job.managed, variable.symbol);
  };
  return job.options.empty() && job.constants.empty() && std::ranges::none_of(job.rules, needs_lowering) &&
         std::ranges::none_of(entry.artifact.variables, must_move_out);
}

void run_toolchain(const Toolchain& toolchain, const Job& given, Stage stage, Product& product) {
  Job job = given;
  job.units.clear();
  for (const Unit& unit : given.units) {
    if (unit.format == CP_FORMAT_BUNDLE) {
      inherit(job, pick_entry(toolchain, unit, job.target).job);
    } else {
      job.units.push_back(unit);
    }
  }
  std::vector<Unit> translated;
  translated.reserve(job.units.size());
  for (const Unit& unit : job.units)
    translated.push_back(toolchain.translate(unit, job, product.artifact.log));
  job.units = std::move(translated);
  product.job = std::move(job);
  if (stage == Stage::link) toolchain.link(product.job, product.artifact);
}

bool is_one_bundle(const Job& job) {
  return job.units.size() == 1 && job.units[0].format == CP_FORMAT_BUNDLE;
}

// A bundle brings options of its own, and for some OpenCL drivers source. The key holds its bytes, but not
// the files that those name. `built` is the job with its bundles unpacked.
bool bundles_read_files(const Job& given, const Job& built) {
  return std::ranges::count(given.units, CP_FORMAT_BUNDLE, &Unit::format) &&
         (std::ranges::count(built.units, CP_FORMAT_OPENCL_C, &Unit::format) ||
          !surroundings_of(built).doubt.empty());
}

}  // namespace

void inherit(Job& job, const Job& earlier) {
  job.units.insert(job.units.end(), earlier.units.begin(), earlier.units.end());
  job.options.insert(job.options.begin() + job.inherited_options, earlier.options.begin(),
                     earlier.options.end());
  job.inherited_options += earlier.options.size();
  job.rules.insert(job.rules.begin(), earlier.rules.begin(), earlier.rules.end());
  job.constants.insert(job.constants.begin(), earlier.constants.begin(), earlier.constants.end());
}

std::string key_of(const Toolchain& toolchain, const Job& job, Stage stage) {
  Surroundings surroundings = surroundings_of(job);
  if (!surroundings.doubt.empty()) {
    write_log(CP_LOG_LEVEL_INFO, job.units.at(0).name, " is not cached, because of ", surroundings.doubt);
    return {};
  }
  surroundings.parts.insert(surroundings.parts.end(),
                            {cat(stage), own_identity(), toolchain.identity(job.target)});
  return fingerprint(job, surroundings.parts);
}

bool produce(const Toolchain& toolchain, const Job& job, Stage stage, const std::string& key,
             Product& product) {
  if (stage == Stage::link && is_one_bundle(job)) {
    if (Product entry = pick_entry(toolchain, job.units[0], job.target);
        toolchain.runs_on(entry.artifact, job.target) && serves(entry, job)) {
      product = std::move(entry);
      for (const policy::Rule& rule : job.rules) {
        product.artifact.report.unmatched.push_back(cat(rule.source, ": ", policy::to_string(rule)));
      }
      return false;
    }
  }
  if (key.empty()) {
    run_toolchain(toolchain, job, stage, product);
    return false;
  }
  const DiskCache cache;
  if (auto found = cache.find(key)) {
    product = std::move(*found);
    return true;
  }
  run_toolchain(toolchain, job, stage, product);
  // A header that was edited while the compiler ran must not be stored under its old contents.
  if (key_of(toolchain, job, stage) == key && !bundles_read_files(job, product.job))
    cache.store(key, product);
  return false;
}

}  // namespace cp::build
