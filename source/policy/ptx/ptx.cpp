#include "policy/ptx/ptx.hpp"

#include <algorithm>
#include <set>

#include "policy/marker.hpp"
#include "policy/ptx/editor.hpp"

namespace cp::policy::ptx {
namespace {

class NvidiaTarget : public Target {
 public:
  NvidiaTarget(const Program& program, std::string_view name) : program_(program), name_(name) {
    for (const Unit& unit : program.units) dialects_.emplace_back(unit, name);
  }

  const std::vector<Dialect>& dialects() const { return dialects_; }

  std::string_view name() const override { return name_; }
  Policy supported() const override { return ptx::supported(name_); }
  std::string why_unsupported(cp_access_flags_t flags) const override {
    return std::string(flags & CP_ACCESS_BYPASS_L2 ? no_bypass : no_priorities);
  }
  std::string location(uint32_t function, const flow::Access& access) const override {
    return cat(unit(function).name, ':', site(function, access).line);
  }
  std::string text(uint32_t function, const flow::Access& access) const override {
    return instruction_text(unit(function), site(function, access));
  }
  Rewrite rewrite(uint32_t function, const flow::Access& access, cp_access_flags_t flags) const override {
    return lower_access(unit(function), dialects_[program_.sources[function].unit], site(function, access),
                        flags)
        .rewrite;
  }

 private:
  const Unit& unit(uint32_t function) const { return program_.units[program_.sources[function].unit]; }
  const Site& site(uint32_t function, const flow::Access& access) const {
    return program_.sources[function].sites[access.site];
  }

  const Program& program_;
  std::string_view name_;
  std::vector<Dialect> dialects_;
};

}  // namespace

Policy supported(std::string_view target) {
  const uint32_t number = architecture(target);
  if (number == 0) return {};
  cp_access_flags_t flags =
      CP_ACCESS_CACHED | CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L1 | CP_ACCESS_VOLATILE | CP_ACCESS_BEST_EFFORT;
  if (number >= 80) flags |= CP_ACCESS_KEEP | CP_ACCESS_KEEP_SHARE;
  return {flags, flags | CP_ACCESS_WRITE_THROUGH};
}

void lower(std::vector<Module>& modules, const std::vector<Rule>& rules, std::string_view target,
           const ParameterNames& names, Report& report) {
  if (rules.empty() && std::ranges::none_of(modules, may_be_marked, &Module::text)) return;
  if (architecture(target) == 0)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "'", target, "' is no target for PTX, such as sm_90");
  const Program program(modules, names);
  const NvidiaTarget nvidia(program, target);
  std::vector<std::string> texts =
      edit(program, nvidia.dialects(), plan(program.flow, rules, nvidia, report));
  for (size_t index = 0; index < texts.size(); ++index)
    if (!texts[index].empty()) modules[index].text = std::move(texts[index]);
}

std::vector<Operand> survey(const std::vector<Module>& modules, const ParameterNames& names, Census* census) {
  return policy::survey(Program(modules, names).flow, census);
}

}  // namespace cp::policy::ptx
