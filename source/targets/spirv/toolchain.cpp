#include "targets/spirv/toolchain.hpp"

#include <algorithm>
#include <utility>

#include "build/bundle.hpp"
#include "support/api/features.hpp"
#include "support/error.hpp"
#include "targets/clang/math_options.hpp"
#include "targets/spirv/addresses.hpp"
#include "targets/spirv/division.hpp"
#include "targets/spirv/front_end.hpp"

namespace cp::spirv {
namespace {

// How a binary begins that pack() made.
constexpr std::string_view described_binary_magic = "\211CPN\r\n\x1a\n";

build::Artifact unpack(std::string_view binary, const std::string& name) {
  if (!binary.starts_with(described_binary_magic))
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is not a binary of this adapter");
  return std::move(build::read_bundle(binary.substr(described_binary_magic.size()), name)[0]);
}

// A line for each: "mailbox", or the most threads and the kernel's symbol.
std::string write_needs(const Needs& needs) {
  std::string text = needs.mailbox ? "mailbox\n" : "";
  for (const auto& [symbol, threads] : needs.block_threads) text += cat(threads, ' ', symbol, '\n');
  return text;
}

Needs read_needs(std::string_view text) {
  Needs needs;
  for (const std::string_view line : split(text, '\n')) {
    needs.mailbox |= line == "mailbox";
    if (const auto threads = parse_number(line.substr(0, line.find(' '))))
      needs.block_threads.emplace(line.substr(line.find(' ') + 1), *threads);
  }
  return needs;
}

}  // namespace

uint64_t Toolchain::formats() const {
  return bit(CP_FORMAT_SOURCE, CP_FORMAT_OPENCL_C, CP_FORMAT_SPIRV, CP_FORMAT_BINARY);
}

build::OptionUses Toolchain::sort_options(const Strings& options, const std::string& /*target*/) const {
  const clang::MathOptions math(options);
  build::OptionUses uses{.source = math.given};
  for (const std::string& option : math.others) {
    const bool inexact =
        is_one_of(option, {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-finite-math-only",
                           "-cl-no-signed-zeros", "-cl-mad-enable", "-cl-denorms-are-zero"});
    // Intel's compiler passes over an option that it does not know, so other -cl- options are left to clang.
    const bool for_driver =
        inexact || is_for_driver_alone(option) ||
        is_one_of(option, {"-cl-opt-disable", "-cl-kernel-arg-info", "-cl-uniform-work-group-size",
                           "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-no-subgroup-ifp"});
    (is_level(option) || for_driver ? uses.generator : uses.source).push_back(option);
    if (inexact) uses.inexact.push_back(option);
  }
  return uses;
}

build::Unit Toolchain::translate(const build::Unit& unit, const std::string& /*target*/,
                                 std::string& log) const {
  build::Unit translated = translate_unit(unit, log);
  if (translated.format != unit.format) translated.code += division_note(unit);
  return translated;
}

build::Contents Toolchain::describe(const build::Unit& unit, const build::Job& job) const {
  if (unit.format != CP_FORMAT_BINARY) return {};
  build::Artifact code =
      unit.code.starts_with(described_binary_magic)
          ? unpack(unit.code, unit.name)
          : build::Artifact{.target = job.target, .binary = unit.code, .kernels = kernels_in(unit)};
  if (!runs_on(code, job.target))
    fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is for ", code.target, ", not for ", job.target);
  code.binary = pack(code, code.binary, read_needs(std::exchange(code.log, {})));
  return {.whole_program = true, .code = std::move(code)};
}

void Toolchain::generate(const build::Job& job, build::Artifact& artifact) const {
  const std::string& name = job.units[0].name;
  artifact.target = job.target;
  artifact.lowered = lower(with_sound_addresses(link_units(job, artifact.log), name), job, artifact.report);
  Prepared prepared = prepare(artifact.lowered, name, job.managed);
  artifact.kernels = std::move(prepared.kernels);
  artifact.variables = std::move(prepared.variables);
  artifact.binary = pack(artifact, compile(prepared.module, job, artifact.log), prepared.needs);
}

bool Toolchain::runs_on(const build::Artifact& built, const std::string& target) const {
  return built.target == target;
}

Strings options_with_exact_division(const build::Job& job) {
  Strings options = driver_options(job.options);
  if (division_of(job) != Division::approximate && !std::ranges::count(options, exact_division_option))
    options.emplace_back(exact_division_option);
  return options;
}

// A driver's binary does not say all that a launch needs, so it travels in a bundle entry that has no IR.
// The needs take the place of its log.
std::string pack(const build::Artifact& described, std::string native, const Needs& needs) {
  return cat(described_binary_magic, build::write_bundle({.target = described.target,
                                                          .binary = std::move(native),
                                                          .kernels = described.kernels,
                                                          .variables = described.variables,
                                                          .log = write_needs(needs)}));
}

std::string native_binary(const build::Artifact& artifact) {
  return unpack(artifact.binary, "the binary").binary;
}

Needs needs_of(const build::Artifact& artifact) {
  return read_needs(unpack(artifact.binary, "the binary").log);
}

}  // namespace cp::spirv
