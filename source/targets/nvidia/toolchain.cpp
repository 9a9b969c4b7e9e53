#include "targets/nvidia/toolchain.hpp"

#include <algorithm>
#include <set>

#include "build/parameter_names.hpp"
#include "build/slots.hpp"
#include "policy/ptx/ptx.hpp"
#include "policy/syntax/names.hpp"
#include "support/api/features.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "targets/nvidia/assemble.hpp"
#include "targets/nvidia/cubin.hpp"
#include "targets/nvidia/fatbin.hpp"
#include "targets/nvidia/nvrtc.hpp"
#include "targets/nvidia/toolkit.hpp"
#include "targets/nvidia/whole_file.hpp"

namespace cp::nvidia {
namespace {

using build::Job;
using build::Unit;

bool is_ptx(const Unit& unit) { return unit.format == CP_FORMAT_PTX; }

// Whether the unit is PTX or a fatbin, with code for the device. The target of a unit's build does not tell:
// a build for sm_90 takes code for sm_90a too.
bool has_code_for(const Unit& unit, Target device) {
  if (is_ptx(unit)) {
    const auto written = Target::parse(ptx::outline({unit.name, unit.code}).target);
    return written && target_for_ptx(*written, device);
  }
  if (!is_fatbin(unit)) return false;
  try {
    choose_from_fatbin(unit, device);
    return true;
  } catch (const Error& error) {
    if (error.code() != CP_RESULT_ERROR_INVALID_IMAGE) throw;
    return false;
  }
}

bool needs_relocation(const Cubin& cubin) {
  return cubin.relocatable && std::ranges::any_of(cubin.variables, &build::VariableInfo::external);
}

// The driver binds an unlinked cubin's undefined variables at load, but rejects one that also defines
// variables.
bool loads_as_it_is(const Cubin& cubin, const std::string& name) {
  if (!needs_relocation(cubin)) return false;
  if (std::ranges::all_of(cubin.variables, &build::VariableInfo::external)) return true;
  fail(CP_RESULT_ERROR_UNSUPPORTED, name,
       " is a cubin with both external variables and its own, which the driver "
       "cannot load; give its PTX, or a fatbin that has it");
}

policy::ptx::ParameterNames parameter_names_of(const Job& job) {
  policy::ptx::ParameterNames names;
  for (const Unit& unit : job.units) {
    for (const auto& kernel : unit.parameter_names) names.emplace(kernel.kernel, kernel.names);
  }
  return names;
}

// One link of PTX and relocatable cubins: its inputs, sorted by kind, and what they declare.
class Link {
 public:
  Link(const Toolkit& toolkit, const Job& job, build::Artifact& artifact)
      : toolkit_(toolkit),
        job_(job),
        artifact_(artifact),
        options_(job.options, job.target),
        target_(options_.target) {
    for (const Unit& unit : job.units) is_ptx(unit) ? add_ptx(unit) : add_cubin(unit);
  }

  void run() {
    policy::ptx::lower(modules_, job_.rules, target_.name(), parameter_names_of(job_), artifact_.report);
    for (ptx::Module& module : modules_) {
      if (!moved_out_.empty()) ptx::make_external(module, moved_out_);
      artifact_.lowered += module.text;
    }
    artifact_.binary = make_binary();
    reflect();
  }

 private:
  struct External {
    uint64_t size = 0;
    std::vector<size_t> modules;  // That declare it.
  };

  // nvJitLink would only print this, and go on with the first.
  void claim(const std::vector<std::string>& exports, const std::string& unit) {
    for (const std::string& symbol : exports) {
      const auto [owner, added] = owners_.emplace(symbol, unit);
      if (!added && !policy::is_listed(job_.managed, symbol)) {
        fail(CP_RESULT_ERROR_BUILD_FAILED, "'", policy::display_name(symbol), "' is defined in both ",
             owner->second, " and ", unit);
      }
    }
  }

  void adopt_suffix(Target needed) {
    if (needed.suffix == 'a' || !target_.suffix) target_.suffix = needed.suffix;
  }

  void add_ptx(Unit unit) {
    const ptx::Outline outline =
        ptx::outline(modules_.emplace_back(ptx::Module{std::move(unit.name), std::move(unit.code)}));
    const auto written = Target::parse(outline.target);
    const auto needed = written ? target_for_ptx(*written, options_.target) : std::nullopt;
    if (!needed) {
      fail(CP_RESULT_ERROR_INVALID_IMAGE, modules_.back().name, " is PTX for ", outline.target,
           ", which does not run on ", job_.target);
    }
    adopt_suffix(*needed);
    for (const auto& variable : outline.variables) {
      const bool moves =
          variable.defined && !variable.constant && policy::is_listed(job_.managed, variable.symbol);
      if (moves) moved_out_.push_back(variable.symbol);
      if (moves && variable.initialised) initialised_.insert(variable.symbol);
      if (variable.defined && !moves) continue;
      if (variable.constant) {
        constants_.push_back(variable.symbol);
        continue;
      }
      External& external = externals_[variable.symbol];
      external.size = std::max<uint64_t>(external.size, variable.size);
      external.modules.push_back(modules_.size() - 1);
    }
    for (const auto& variable : outline.variables) {
      if (variable.defined && variable.linked && !policy::is_listed(job_.managed, variable.symbol))
        defined_.insert(variable.symbol);
    }
    claim(outline.exports, modules_.back().name);
  }

  void add_cubin(Unit unit) {
    const Cubin& cubin = cubins_.emplace_back(read_cubin(unit.code, unit.name));
    adopt_suffix(cubin.target);
    for (const auto& variable : cubin.variables) {
      if (!variable.external) defined_.insert(variable.symbol);
    }
    claim(cubin.exports, unit.name);
    units_.push_back(std::move(unit));
  }

  std::string make_binary() {
    if (units_.size() == 1 && modules_.empty() && loads_as_it_is(cubins_[0], units_[0].name))
      return units_[0].code;
    for (const std::string& symbol : constants_) {
      if (defined_.contains(symbol)) continue;
      fail(CP_RESULT_ERROR_BUILD_FAILED, "no image defines the constant variable '",
           policy::display_name(symbol), "', and constant memory cannot be bound to other storage");
    }
    use_slots();
    for (ptx::Module& module : modules_) {
      // The assembler rejects any byte beyond ASCII, even in a comment or a file's name.
      std::ranges::replace_if(module.text, [](char byte) { return byte & 0x80; }, '?');
      units_.push_back({module.name, CP_FORMAT_PTX, std::move(module.text), {}});
    }
    const bool alone = cubins_.empty() && units_.size() == 1;
    const bool named = !options_.ptxas_path.empty();
    if (named && !alone)
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option --ptxas is for one unit, since nvJitLink links several");
    const Tool ptxas = named ? Tool("ptxas", {options_.ptxas_path}, "correct the option --ptxas")
                             : toolkit_.parts().ptxas.tool;
    return named || (alone && ptxas.found())
               ? assemble_whole(ptxas, units_[0], target_, options_.ptxas, artifact_.log)
               : link_units(toolkit_, units_, target_, options_.ptxas, artifact_.log);
  }

  // Compiled code reads any global's address from constant memory, so a slot costs nothing.
  void use_slots() {
    std::vector<std::map<std::string, ptx::Slot, std::less<>>> slots(modules_.size());
    for (const auto& [symbol, external] : externals_) {
      if (defined_.contains(symbol)) continue;
      for (const size_t module : external.modules) {
        slots[module][symbol] = {build::slot_symbol(symbol, external.size), module == external.modules[0]};
      }
    }
    for (size_t i = 0; i < modules_.size(); ++i) {
      if (slots[i].empty() || ptx::use_slots(modules_[i], slots[i])) continue;
      fail(CP_RESULT_ERROR_UNSUPPORTED, modules_[i].name,
           " needs an external variable's address before any code runs, as an initialiser does, and the "
           "driver cannot fill that in; take the address in a kernel");
    }
  }

  void reflect() {
    Cubin cubin = read_cubin(artifact_.binary, "the linked cubin");
    if (!cubin.undefined_functions.empty()) {
      fail(CP_RESULT_ERROR_BUILD_FAILED, "no image defines the function '",
           policy::display_name(cubin.undefined_functions[0]), "' (", cubin.undefined_functions[0], ')');
    }
    const policy::ptx::ParameterNames names = parameter_names_of(job_);
    for (build::KernelInfo& kernel : cubin.kernels) {
      const auto found = names.find(policy::split_variant(kernel.symbol).first);
      if (found == names.end() || found->second.size() != kernel.parameters.size()) continue;
      for (size_t i = 0; i < kernel.parameters.size(); ++i) kernel.parameters[i].name = found->second[i];
    }
    for (build::VariableInfo& variable : cubin.variables)
      variable.initialised = initialised_.contains(variable.symbol);
    artifact_.target = (modules_.empty() ? cubin.target : target_).name();
    artifact_.kernels = std::move(cubin.kernels);
    artifact_.variables = std::move(cubin.variables);
  }

  const Toolkit& toolkit_;
  const Job& job_;
  build::Artifact& artifact_;
  Options options_;
  Target target_;
  std::vector<ptx::Module> modules_;
  std::vector<Cubin> cubins_;
  std::vector<Unit> units_;  // The cubins, and after the policies the modules too.
  std::set<std::string> defined_;
  std::map<std::string, std::string> owners_;
  std::map<std::string, External> externals_;
  std::vector<std::string> constants_;  // Declared, and perhaps defined elsewhere.
  std::set<std::string> initialised_;
  std::vector<std::string> moved_out_;
};

class Toolchain final : public build::Toolchain {
 public:
  explicit Toolchain(const Version& driver) : toolkit_(driver) {}

  uint64_t formats() const override { return bit(CP_FORMAT_SOURCE, CP_FORMAT_PTX, CP_FORMAT_BINARY); }

  std::string identity() const override { return toolkit_.identity() + whole_file_identity(toolkit_); }
  Strings compilers() const override { return toolkit_.describe(); }

  policy::Policy supported_policies(const std::string& target) const override {
    return policy::ptx::supported(target);
  }

  // Code decides whether a build is for the chip alone (sm_90a), for its family (sm_100f), or for neither.
  Strings exact_targets(const std::string& target) const override {
    return {target, target + 'a', target + 'f'};
  }

  build::OptionUses sort_options(const Strings& options, const std::string& target) const override {
    const Options sorted(options, target);
    Strings generator = sorted.ptxas;
    if (!sorted.ptxas_path.empty()) generator.push_back("--ptxas=" + sorted.ptxas_path);
    return {sorted.source_only, generator, {"--fmad=true"}};
  }

  Unit translate(const Unit& unit, const std::string& target, std::string& log) const override {
    if (is_ptx(unit)) return unit;
    const Options options(unit.options, target);
    const auto compile = [&](const clang::Dialect& dialect) {
      return dialect.bare() ? compile_to_ptx(toolkit_, unit, options, log)
                            : compile_whole_file(toolkit_, unit, dialect, options.target, log);
    };
    ptx::Module module{unit.name, clang::Dialect(options.nvrtc).compile(unit, log, compile)};
    std::vector<build::Signature> kernels;
    for (const auto& kernel : ptx::outline(module).kernels)
      kernels.push_back({kernel.symbol, kernel.parameters});
    return {unit.name + ".ptx", CP_FORMAT_PTX, std::move(module.text), find_parameter_names(unit, kernels)};
  }

  build::Contents describe(const Unit& unit, const Job& job) const override {
    if (is_ptx(unit)) return {};
    const Target device = Options(job.options, job.target).target;
    FatbinChoice held = is_fatbin(unit) ? choose_from_fatbin(unit, device) : FatbinChoice{unit};
    if (!held.cubin) return {.ir = std::move(held.ptx)};
    Cubin cubin = read_cubin(held.cubin->code, unit.name);
    if (!binary_runs_on(cubin.target, device)) {
      fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is a cubin for ", cubin.target.name(),
           ", which does not run on ", job.target);
    }
    // Only PTX can be made to read an external variable's address from a slot.
    if (held.ptx && needs_relocation(cubin)) return {.ir = std::move(held.ptx)};
    return {.whole_program = !cubin.relocatable,
            .code = {.target = cubin.target.name(),
                     .binary = std::move(held.cubin->code),
                     .kernels = std::move(cubin.kernels),
                     .variables = std::move(cubin.variables)},
            .ir = std::move(held.ptx)};
  }

  void generate(const Job& job, build::Artifact& artifact) const override {
    Link(toolkit_, job, artifact).run();
  }

  std::vector<policy::Operand> survey(const Job& job) const override {
    std::vector<ptx::Module> modules;
    modules.reserve(job.units.size());
    for (const Unit& unit : job.units) modules.push_back({unit.name, unit.code});
    return policy::ptx::survey(modules, parameter_names_of(job));
  }

  std::string disassemble(const build::Artifact& artifact) const override {
    return nvidia::disassemble(toolkit_, artifact.binary);
  }

  bool runs_on(const build::Artifact& built, const std::string& target) const override {
    const auto binary = Target::parse(built.target);
    return binary && binary_runs_on(*binary, *Target::parse(target));
  }

  // PTX for an older GPU assembles for a newer one.
  bool can_rebuild(const Job& earlier, const std::string& target) const override {
    if (earlier.target == target) return true;
    const auto written = Target::parse(earlier.target);
    const Target device = Target::parse(target).value();
    return written && target_for_ptx(*written, device) &&
           std::ranges::all_of(earlier.units, [&](const Unit& unit) { return has_code_for(unit, device); });
  }

 private:
  Toolkit toolkit_;
};

}  // namespace

const build::Toolchain& toolchain(const Version& driver) {
  static std::mutex mutex;
  static auto& toolchains = *new std::map<Version, Toolchain>;  // Never destroyed: code may build at exit.
  const std::scoped_lock lock(mutex);
  return toolchains.try_emplace(driver, driver).first->second;
}

}  // namespace cp::nvidia
