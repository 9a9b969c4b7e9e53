#include "targets/intel/toolchain.hpp"

#include <algorithm>

#include "policy/marker.hpp"
#include "policy/syntax/names.hpp"
#include "targets/intel/binary.hpp"
#include "targets/intel/evidence.hpp"
#include "targets/intel/ocloc.hpp"
#include "targets/intel/system_scope.hpp"
#include "targets/intel/target.hpp"
#include "targets/spirv/front_end.hpp"
#include "targets/spirv/interface.hpp"
#include "targets/spirv/toolchain.hpp"

namespace cp::intel {
namespace {

std::map<std::string, std::string> code_of(const build::Artifact& artifact) {
  return disassemble_with_ocloc(spirv::native_binary(artifact), artifact.target);
}

// Takes back what the machine code does not show.
void withdraw(const std::vector<policy::Entry*>& entries, const std::string& target) {
  const policy::Entry* refused = nullptr;
  for (policy::Entry* entry : entries) {
    entry->reason =
        cat("the compiler's output has no ", entry->after, ", so it removed the access or its controls");
    entry->outcome = CP_OUTCOME_UNSUPPORTED;
    entry->applied = 0;
    entry->after.clear();
    if (!(entry->requested & CP_ACCESS_BEST_EFFORT) || entry->requested & CP_ACCESS_VOLATILE) refused = entry;
  }
  if (!refused) return;
  fail(CP_RESULT_ERROR_UNSUPPORTED, "kernel '", policy::display_name(refused->kernel), "' cannot take '",
       policy::flags_to_string(refused->requested), "' on operand ", refused->operand, " for ", target, ": ",
       refused->reason);
}

class Toolchain final : public spirv::Toolchain {
 public:
  std::string identity() const override { return spirv::front_end_identity() + ocloc_identity(); }
  Strings compilers() const override { return spirv::front_end_compilers() + Strings{describe_ocloc()}; }

  policy::Policy supported_policies(const std::string& target) const override {
    return policy::spirv::supported_policies(compiler_for(target).mechanism);
  }

  Strings exact_targets(const std::string& target) const override { return names_of(target); }

  bool runs_on(const build::Artifact& built, const std::string& target) const override {
    return chip_of(built.target) == chip_of(target);
  }

  bool can_rebuild(const build::Job& earlier, const std::string& target) const override {
    return earlier.target == spirv::portable_target ||
           std::ranges::count(names_of(target), earlier.target) != 0;
  }

  void generate(const build::Job& job, build::Artifact& artifact) const override {
    spirv::Toolchain::generate(job, artifact);
    if (std::ranges::any_of(artifact.report.entries, &policy::Entry::applied))
      withdraw(unconfirmed(artifact.report, code_of(artifact)), job.target);
  }

  std::vector<policy::Operand> survey(const build::Job& job) const override {
    std::string log;
    return policy::spirv::survey({spirv::link_units(job, log), job.units[0].name});
  }

  std::string disassemble(const build::Artifact& artifact) const override {
    std::string text;
    for (const auto& [symbol, code] : code_of(artifact)) text += cat("//.kernel ", symbol, '\n', code, '\n');
    return text;
  }

 protected:
  std::string lower(std::string module, const build::Job& job, policy::Report& report) const override {
    if (job.rules.empty() && !policy::may_be_marked(module)) return module;
    spirv::Module code(module, job.units[0].name);
    std::vector<policy::Rule> rules = job.rules;
    const Strings names = names_of(job.target);
    for (policy::Rule& rule : rules)
      if (std::ranges::count(names, rule.target)) rule.target = job.target;
    return policy::spirv::lower(code, rules, compiler_for(job.target), report) ? code.write() : module;
  }

  std::string compile(const std::string& module, const build::Job& job, std::string& log) const override {
    return compile_with_ocloc(with_system_fences(module, job.units[0].name, job.target), job.target,
                              spirv::options_with_exact_division(job), log);
  }

  std::vector<build::KernelInfo> kernels_in(const build::Unit& binary) const override {
    return spirv::prepare(std::string(spirv_of(binary.code, binary.name)), binary.name, {}).kernels;
  }
};

}  // namespace

const build::Toolchain& toolchain() {
  static const auto& instance = *new Toolchain;  // Never destroyed, like the devices that point to it.
  return instance;
}

}  // namespace cp::intel
