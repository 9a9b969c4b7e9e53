#include "targets/spirv/toolchain.hpp"

#include <algorithm>

#include "build/bundle.hpp"
#include "policy/names.hpp"
#include "support/api/bundle_magic.hpp"
#include "support/error.hpp"
#include "targets/clang/static_variables.hpp"
#include "targets/spirv/addresses.hpp"
#include "targets/spirv/front_end.hpp"
#include "targets/spirv/interface.hpp"

namespace cp::spirv {
namespace {

build::Artifact unpack(std::string_view binary, const std::string& name) {
  if (!binary.starts_with(described_binary_magic))
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is not a binary of this adapter");
  return std::move(build::read_bundle(binary.substr(described_binary_magic.size()), name)[0].artifact);
}

void require_unchanged(const build::Artifact& built, const build::Job& job) {
  const std::string& name = job.units[0].name;
  if (!job.constants.empty())
    fail(CP_RESULT_ERROR_UNSUPPORTED, name, " is a binary, whose specialization constants are fixed");
  for (const build::VariableInfo& variable : built.variables) {
    if (variable.external || !policy::is_listed(job.managed, variable.symbol)) continue;
    fail(CP_RESULT_ERROR_UNSUPPORTED, name, " was built with its own '", variable.symbol,
         "', which therefore cannot be managed");
  }
}

// An option that no compiler would see must not be dropped.
void require_options_used(const build::Job& job, bool binary) {
  if (std::ranges::count(job.units, CP_FORMAT_LLVM_IR, &build::Unit::format)) return;
  for (const std::string& option : job.options) {
    const bool optimises = job.units.size() > 1 && option.starts_with("-O");
    if (optimises || (!binary && !driver_options({option}).empty())) continue;
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, " can have no effect on ", job.units[0].name,
         binary ? ", which is a binary" : ", which is SPIR-V");
  }
}

}  // namespace

build::Unit Toolchain::translate(const build::Unit& unit, const build::Job& job, std::string& log) const {
  if (unit.format != CP_FORMAT_BINARY) {
    build::Unit translated = translate_unit(unit, job.options, log);
    if (unit.format == CP_FORMAT_SOURCE)
      translated.code = clang::with_single_statics(std::move(translated.code), unit.name);
    return translated;
  }
  if (!unit.code.starts_with(described_binary_magic)) return unit;
  if (const build::Artifact built = unpack(unit.code, unit.name); !runs_on(built, job.target))
    fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is for ", built.target, ", not for ", job.target);
  return unit;
}

void Toolchain::link(const build::Job& job, build::Artifact& artifact) const {
  artifact.target = job.target;
  require_options_used(job, is_binary(job));
  std::string native;
  if (is_binary(job)) {
    const build::Unit& unit = job.units[0];
    build::Artifact built = unit.code.starts_with(described_binary_magic)
                                ? unpack(unit.code, unit.name)
                                : build::Artifact{.binary = unit.code, .kernels = describe(unit, job)};
    require_unchanged(built, job);
    refuse_rules(job.rules, built.kernels, cat(unit.name, " is a binary, and has no IR"), artifact.report);
    artifact.kernels = std::move(built.kernels);
    artifact.variables = std::move(built.variables);
    native = std::move(built.binary);
  } else {
    artifact.lowered =
        lower(with_sound_addresses(link_units(job, artifact.log), job.units[0].name), job, artifact.report);
    Prepared prepared = prepare(artifact.lowered, job.units[0].name, job.managed);
    artifact.kernels = std::move(prepared.kernels);
    artifact.variables = std::move(prepared.variables);
    native = compile(prepared.module, job, artifact.log);
  }
  artifact.binary = pack(artifact, std::move(native));
}

bool Toolchain::runs_on(const build::Artifact& built, const std::string& target) const {
  return built.target == target;
}

bool is_binary(const build::Job& job) {
  if (job.units.empty()) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "there is no code to build");
  const auto binary = std::ranges::find(job.units, CP_FORMAT_BINARY, &build::Unit::format);
  if (binary == job.units.end()) return false;
  if (job.units.size() > 1)
    fail(CP_RESULT_ERROR_UNSUPPORTED, binary->name, " is a binary, which cannot be linked with other images");
  return true;
}

// A driver's binary does not say all that a launch needs, so it travels in a bundle entry that has no IR.
std::string pack(const build::Artifact& described, std::string native) {
  return cat(described_binary_magic, build::write_bundle({.artifact = {.target = described.target,
                                                                       .binary = std::move(native),
                                                                       .kernels = described.kernels,
                                                                       .variables = described.variables}}));
}

std::string native_binary(const build::Artifact& artifact) {
  return unpack(artifact.binary, "the binary").binary;
}

void refuse_rules(const std::vector<policy::Rule>& rules, const std::vector<build::KernelInfo>& kernels,
                  std::string_view cause, policy::Report& report) {
  for (const policy::Rule& rule : rules) {
    const auto named = [&](const auto& kernel) { return policy::matches(rule.kernel, kernel.symbol); };
    if (std::ranges::any_of(kernels, named))
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the policy '", to_string(rule), "' cannot be applied: ", cause);
    if (!rule.optional)
      fail(CP_RESULT_ERROR_INVALID_POLICY, rule.source, ": no kernel matches '", rule.kernel, "'");
    report.unmatched.push_back(cat(rule.source, ": ", to_string(rule)));
  }
}

}  // namespace cp::spirv
