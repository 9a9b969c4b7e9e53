#include "build/parts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "build/entries.hpp"
#include "build/host_files.hpp"
#include "build/inputs.hpp"
#include "build/part_jobs.hpp"
#include "policy/syntax/names.hpp"
#include "support/archive.hpp"
#include "support/limits.hpp"

namespace cp::build {
namespace {

// Returns whether the job has a host file.
bool keep_device_code(Job& job) {
  bool any = false;
  for (Unit& unit : job.units) {
    if (!is_host_file(unit)) continue;
    unit.code = device_code_of(unit);
    any = true;
  }
  return any;
}

Job opened(const Toolchain& toolchain, const Job& part, std::string& log) {
  if (!std::ranges::count(part.units, CP_FORMAT_BUNDLE, &Unit::format)) return part;
  return translate(toolchain, with_bundles_opened(toolchain, part), log);
}

void link_part(const Toolchain& toolchain, const Job& part, Artifact& artifact) {
  if (!take_from_bundle(toolchain, part, artifact))
    link(toolchain, opened(toolchain, part, artifact.log), artifact);
  artifact.job = {};
}

// The rule in the terms of the part with this number. Nothing if it is for another.
std::optional<policy::Rule> for_part(policy::Rule rule, size_t number) {
  for (std::string* name : {&rule.kernel, &rule.path.name}) {
    auto [plain, named] = split_part(*name);
    if (named && named != number) return std::nullopt;
    *name = std::move(plain);
  }
  return rule;
}

std::string line_of(const policy::Rule& rule) { return cat(rule.source, ": ", to_string(rule)); }

std::string with_part(std::string_view symbol, size_t number) {
  const auto [kernel, variant] = policy::split_variant(symbol);
  return policy::variant_symbol(cat(kernel, '@', number), variant);
}

// Builds the parts of one job, and joins what they give.
class Joiner {
 public:
  Joiner(const Toolchain& toolchain, const Job& job, std::vector<Job> jobs, Artifact& whole)
      : toolchain_(toolchain), job_(job), jobs_(std::move(jobs)), whole_(whole), used_(job.rules.size()) {}

  void run() {
    for (size_t i = 0; i < jobs_.size(); ++i) build(i);
    count_symbols();
    for (size_t i = 0; i < parts_.size(); ++i) add(i);
    for (size_t i = 0; i < job_.rules.size(); ++i) {
      if (!used_[i]) pass_over(job_.rules[i]);
    }
  }

 private:
  // A rule need only reach something in one part, so to each it is optional.
  void build(size_t index) {
    Job job = jobs_[index];
    std::vector<size_t> positions;
    for (size_t i = 0; i < job_.rules.size(); ++i) {
      const auto rule = for_part(job_.rules[i], index + 1);
      if (!rule) continue;
      job.rules.emplace_back(*rule).optional = true;
      positions.push_back(i);
    }
    Artifact& part = parts_.emplace_back();
    try {
      link_part(toolchain_, job, part);
    } catch (const Error&) {
      whole_.log += part.log;
      whole_.report.entries = std::move(part.report.entries);
      throw;
    }
    whole_.log += part.log;
    image_limit.check(size_ += part.binary.size() + part.lowered.size(), "the code of " + job_.units[0].name);
    const std::set<std::string> unmatched(part.report.unmatched.begin(), part.report.unmatched.end());
    for (size_t i = 0; i < positions.size(); ++i) {
      if (!unmatched.contains(line_of(job.rules[i]))) used_[positions[i]] = true;
    }
  }

  // Only a part that has the rule's kernel can tell what is wrong with its operand.
  void pass_over(const policy::Rule& rule) {
    for (size_t i = 0; i < parts_.size() && !rule.optional; ++i) {
      const auto own = for_part(rule, i + 1);
      const auto is_named = [&](const KernelInfo& kernel) {
        return policy::matches(own->kernel, kernel.symbol);
      };
      if (!own || std::ranges::none_of(parts_[i].kernels, is_named)) continue;
      Job job = jobs_[i];
      job.rules = {*own};
      Artifact unused;
      link_part(toolchain_, job, unused);
      return whole_.report.unmatched.push_back(line_of(rule));
    }
    if (rule.optional) return whole_.report.unmatched.push_back(line_of(rule));
    refuse_rules({.target = job_.target, .rules = {rule}}, whole_, "its part lacks it", whole_.report);
  }

  void count_symbols() {
    for (size_t i = 0; i < parts_.size(); ++i) {
      for (const KernelInfo& kernel : parts_[i].kernels) owners_of(kernel.symbol).insert(i);
      for (const VariableInfo& variable : parts_[i].variables) owners_of(variable.symbol).insert(i);
    }
  }

  // Compilers set some static symbols apart with a hash, but their names are still the same to a user.
  std::set<size_t>& owners_of(const std::string& symbol) {
    return owners_[std::string(policy::source_symbol(symbol))];
  }

  // A template's instances are the same in every part as a rule, so the first keeps its plain symbol.
  std::string symbol_in(size_t index, const std::string& symbol) {
    const std::string base(policy::split_variant(symbol).first);
    const std::set<size_t>& owners = owners_of(base);
    const bool plain =
        owners.size() < 2 || (*owners.begin() == index && policy::display_name(base).ends_with('>'));
    return plain ? symbol : with_part(symbol, index + 1);
  }

  void add(size_t index) {
    const Artifact& part = parts_[index];
    for (const KernelInfo& kernel : part.kernels)
      whole_.kernels.emplace_back(kernel).symbol = symbol_in(index, kernel.symbol);
    for (const VariableInfo& variable : part.variables) {
      if (!variable.external) {
        whole_.variables.emplace_back(variable).symbol = symbol_in(index, variable.symbol);
      } else if (externals_.insert(variable.symbol).second) {
        whole_.variables.push_back(variable);
      }
    }
    for (const policy::Entry& entry : part.report.entries)
      whole_.report.entries.emplace_back(entry).kernel = symbol_in(index, entry.kernel);
    // The target that the fewest devices run, as sm_90a among sm_80 and sm_90.
    const Strings exact = toolchain_.exact_targets(job_.target);
    const auto rank = [&](const std::string& name) {
      return std::tuple(std::ranges::count(exact, name), name.size(), name);
    };
    if (rank(part.target) > rank(whole_.target)) whole_.target = part.target;
    add_piece(whole_.binary, cat('#', index + 1), part.binary, false);
    if (part.lowered.find('\0') != std::string::npos) {
      add_member(whole_.lowered, cat(index + 1, ".spv"), part.lowered);
    } else if (!part.lowered.empty()) {
      whole_.lowered +=
          cat("// part ", index + 1, ": ", jobs_[index].units[0].name, '\n', part.lowered, '\n');
    }
  }

  const Toolchain& toolchain_;
  const Job& job_;
  std::vector<Job> jobs_;
  Artifact& whole_;
  std::vector<bool> used_;  // By rule.
  std::vector<Artifact> parts_;
  uint64_t size_ = 0;
  std::map<std::string, std::set<size_t>> owners_;
  std::set<std::string> externals_;
};

}  // namespace

void require_parts_linkable(const Toolchain& toolchain, Job& job) {
  if (!keep_device_code(job)) return require_linkable(toolchain, job);
  std::string log;
  for (const Job& part : part_jobs(toolchain, job, log))
    require_linkable(toolchain, opened(toolchain, part, log));
}

void link_parts(const Toolchain& toolchain, Job& job, Artifact& artifact) {
  if (!keep_device_code(job)) return link(toolchain, job, artifact);
  std::vector<Job> jobs = part_jobs(toolchain, job, artifact.log);
  if (jobs.size() > 1) return Joiner(toolchain, job, std::move(jobs), artifact).run();
  jobs[0].rules = job.rules;
  const std::string notes = std::exchange(artifact.log, {});
  link_part(toolchain, jobs[0], artifact);
  artifact.log.insert(0, notes);
}

std::vector<policy::Operand> survey_parts(const Toolchain& toolchain, const Artifact& artifact) {
  if (std::ranges::none_of(artifact.job.units, is_host_file)) return survey(toolchain, artifact.job);
  std::set<std::string> symbols;
  for (const KernelInfo& kernel : artifact.kernels) symbols.insert(kernel.symbol);
  std::vector<policy::Operand> operands;
  std::string log;
  size_t number = 0;
  for (const Job& part : part_jobs(toolchain, artifact.job, log)) {
    ++number;
    for (policy::Operand& operand : survey(toolchain, opened(toolchain, part, log))) {
      if (std::string own = with_part(operand.kernel, number); symbols.contains(own))
        operand.kernel = std::move(own);
      operands.push_back(std::move(operand));
    }
  }
  return operands;
}

bool has_parts(const Artifact& artifact) { return artifact.binary.starts_with(archive_magic); }

std::vector<Artifact> parts_of(const Toolchain& toolchain, const Artifact& artifact) {
  std::vector<Artifact> parts;
  for (const Piece& piece : pieces_in({"the binary", CP_FORMAT_BINARY, artifact.binary})) {
    const Job job{.target = artifact.job.target, .options = artifact.job.options};
    parts.push_back(toolchain.describe(piece.unit, job).code);
  }
  return parts;
}

std::pair<std::string, size_t> split_part(std::string_view symbol) {
  const auto [kernel, variant] = policy::split_variant(symbol);
  const size_t mark = kernel.rfind('@');
  const auto number = mark == kernel.npos ? std::nullopt : parse_number(kernel.substr(mark + 1));
  if (!number) return {std::string(symbol), 0};
  return {policy::variant_symbol(kernel.substr(0, mark), variant), *number};
}

bool runs_on(const Toolchain& toolchain, const Artifact& artifact, const std::string& target) {
  if (!has_parts(artifact)) return toolchain.runs_on(artifact, target);
  return std::ranges::all_of(read_archive({artifact.binary, "the binary"}), [&](const ArchiveMember& part) {
    return toolchain.runs_on({.target = artifact.target, .binary = std::string(part.contents)}, target);
  });
}

std::string disassemble(const Toolchain& toolchain, const Artifact& artifact) {
  if (!has_parts(artifact)) return toolchain.disassemble(artifact);
  std::string text;
  size_t number = 0;
  for (const Artifact& part : parts_of(toolchain, artifact))
    text += cat("// part ", ++number, '\n', toolchain.disassemble(part), '\n');
  return text;
}

}  // namespace cp::build
