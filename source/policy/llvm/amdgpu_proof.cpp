// The code generator may drop cache bits without a word, so the report says only what the disassembly shows.
#include <algorithm>
#include <tuple>

#include "policy/llvm/amdgpu.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::policy::llvm::amdgpu {
namespace {

constexpr size_t most_shown = 4;

struct Machine {
  std::string_view text;
  cp_access_kind_t kind;
  uint64_t line;

  // Loads of arguments and spills take the line of whatever they stand beside.
  bool is_scalar() const { return text.starts_with("s_"); }
  bool may_be_spill() const { return text.starts_with("buffer_") && text.find(" off, s[0:3],") != text.npos; }
};

struct Finding {
  std::vector<std::string_view> instructions;
  std::string failure;
};

class Listing {
 public:
  Listing(const std::vector<Site>& sites, std::string_view disassembly, const std::string& target)
      : sites_(sites), family_(target) {
    constexpr std::string_view line_word = " line ";
    std::string_view function;
    for (const std::string_view row : split(disassembly, '\n')) {
      if (row.ends_with(':')) function = row.substr(0, row.size() - 1);
      const size_t at = row.rfind(line_word);
      const auto line = at == row.npos ? std::nullopt : parse_number(row.substr(at + line_word.size()));
      const std::string_view text = trim(row.substr(0, row.find("//")));
      const std::string_view mnemonic = text.substr(0, text.find(' '));
      const bool loads = mnemonic.find("_load") != text.npos;
      if (!line || mnemonic.starts_with("ds_") || mnemonic.starts_with("scratch_")) continue;
      const Machine machine{text, loads ? CP_ACCESS_KIND_LOAD : CP_ACCESS_KIND_STORE, *line};
      by_line_.emplace(*line, machine);
      if (*line != other_line) by_function_.emplace(function, machine);
    }
  }

  void examine(size_t index, Finding& finding) const {
    const Site& site = sites_[index];
    const std::vector<Machine> found = instructions_of(index);
    if (found.empty()) {
      if (std::string failure = doubt_of_merged(site); !failure.empty()) finding.failure = std::move(failure);
    }
    for (const Machine& machine : found) {
      finding.instructions.push_back(machine.text);
      if (!carries(machine, site))
        finding.failure = cat("the compiler made `", machine.text, "` of it, without the bits");
    }
  }

 private:
  bool carries(const Machine& machine, const Site& site) const {
    return machine.is_scalar() ? site.bits == 0 : family_.honours(family_.read(machine.text), site.bits);
  }

  std::vector<Machine> instructions_of(size_t index) const {
    const Site& site = sites_[index];
    std::vector<Machine> certain;
    std::vector<Machine> possible;
    for (auto [at, end] = by_line_.equal_range(first_site_line + index); at != end; ++at) {
      const Machine& machine = at->second;
      if (machine.kind != site.kind || (machine.may_be_spill() && !site.intrinsic)) continue;
      (machine.is_scalar() || machine.may_be_spill() ? possible : certain).push_back(machine);
    }
    return certain.empty() ? possible : certain;
  }

  // An access with no instruction of its own was joined to another. Accesses through one base pointer have
  // one policy, and keep the line of one of them. Others, such as those in the arms of a branch, get line 0.
  std::string doubt_of_merged(const Site& site) const {
    bool carried = false;
    for (auto [at, end] = by_function_.equal_range(site.function); at != end; ++at) {
      const Machine& machine = at->second;
      if (machine.kind != site.kind || machine.may_be_spill()) continue;
      if (machine.line == 0 && !machine.is_scalar() && !carries(machine, site))
        return cat("the compiler may have joined it with another access, into `", machine.text, '`');
      carried |= carries(machine, site);
    }
    return carried ? "" : "the disassembly shows no instruction for it";
  }

  const std::vector<Site>& sites_;
  Family family_;
  std::multimap<uint64_t, Machine> by_line_;
  std::multimap<std::string_view, Machine> by_function_;  // Those that are a site's, or may be.
};

std::string describe(std::vector<std::string_view> instructions, const std::string& planned) {
  if (instructions.empty()) return cat("part of a neighbouring ", planned);
  const size_t more = instructions.size() - std::min(instructions.size(), most_shown);
  instructions.resize(instructions.size() - more);
  return cat(join(instructions, "; "), more ? cat("; and ", more, " more") : "");
}

}  // namespace

void confirm(const std::vector<Site>& sites, std::string_view disassembly, const std::string& target,
             Report& report) {
  const Listing listing(sites, disassembly, target);
  std::map<std::tuple<std::string_view, cp_access_kind_t, cp_access_flags_t>, Finding> findings;
  for (size_t i = 0; i < sites.size(); ++i)
    listing.examine(i, findings[{sites[i].location, sites[i].kind, sites[i].flags}]);

  std::string refusal;
  for (Entry& entry : report.entries) {
    const auto found = findings.find({entry.location, entry.kind, entry.applied});
    if (found == findings.end()) continue;
    const std::string& failure = found->second.failure;
    if (failure.empty()) {
      entry.after = describe(found->second.instructions, entry.after);
      continue;
    }
    entry.outcome = CP_OUTCOME_UNSUPPORTED;
    entry.applied = 0;
    entry.after.clear();
    entry.reason = failure;
    const bool lenient = (entry.requested & CP_ACCESS_BEST_EFFORT) && !(entry.requested & CP_ACCESS_VOLATILE);
    if (lenient || !refusal.empty()) continue;
    refusal = cat("kernel '", display_name(entry.kernel), "' cannot take '",
                  flags_to_string(requests(entry.requested)), "' on operand ", entry.operand, " for ", target,
                  ": at ", entry.location, ", `", entry.before, "`: ", failure);
  }
  if (!refusal.empty()) fail(CP_RESULT_ERROR_POLICY_REFUSED, refusal);
}

}  // namespace cp::policy::llvm::amdgpu
