#include "targets/intel/toolchain.hpp"

#include <algorithm>

#include "policy/marker.hpp"
#include "policy/syntax/names.hpp"
#include "targets/intel/binary.hpp"
#include "targets/intel/evidence.hpp"
#include "targets/intel/ocloc.hpp"
#include "targets/intel/system_scope.hpp"
#include "targets/spirv/front_end.hpp"
#include "targets/spirv/interface.hpp"
#include "targets/spirv/toolchain.hpp"

namespace cp::intel {
namespace {

using policy::spirv::Mechanism;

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
  explicit Toolchain(Mechanism mechanism = Mechanism::none) : mechanism_(mechanism) {}

  std::string identity() const override { return spirv::front_end_identity() + ocloc_identity(); }
  Strings compilers() const override { return spirv::front_end_compilers() + Strings{describe_ocloc()}; }

  policy::Policy supported_policies(const std::string& target) const override {
    const auto& working = mechanisms_of(target).working;
    return policy::spirv::supported_policies(working.empty() ? Mechanism::none : working.front());
  }

  // With policies, each mechanism is tried until the machine code shows them all.
  void generate(const build::Job& job, build::Artifact& artifact) const override {
    const bool has_policies =
        !job.rules.empty() || std::ranges::any_of(job.units, policy::may_be_marked, &build::Unit::code);
    if (!has_policies || mechanisms_of(job.target).working.empty())
      return spirv::Toolchain::generate(job, artifact);
    const build::Artifact start = artifact;
    std::vector<policy::Entry*> missing;
    for (const Mechanism mechanism : mechanisms_of(job.target).working) {
      artifact = start;
      Toolchain(mechanism).spirv::Toolchain::generate(job, artifact);
      if (artifact.report.entries.empty()) return;
      missing = unconfirmed(artifact.report, code_of(artifact));
      if (missing.empty()) return;
    }
    withdraw(missing, job.target);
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
    const policy::spirv::Compiler compiler{job.target, mechanism_, mechanisms_of(job.target).why_none};
    return policy::spirv::lower(code, job.rules, compiler, report) ? code.write() : module;
  }

  std::string compile(const std::string& module, const build::Job& job, std::string& log) const override {
    return compile_with_ocloc(with_system_fences(module, job.units[0].name, job.target), job.target,
                              spirv::options_with_exact_division(job), log);
  }

  std::vector<build::KernelInfo> kernels_in(const build::Unit& binary) const override {
    return spirv::prepare(std::string(spirv_of(binary.code, binary.name)), binary.name, {}).kernels;
  }

 private:
  Mechanism mechanism_;
};

}  // namespace

const build::Toolchain& toolchain() {
  static const auto& instance = *new Toolchain;  // Never destroyed, like the devices that point to it.
  return instance;
}

}  // namespace cp::intel
