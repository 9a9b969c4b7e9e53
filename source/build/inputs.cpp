#include "build/inputs.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "build/host_files.hpp"
#include "build/instances.hpp"
#include "policy/syntax/names.hpp"
#include "support/api/features.hpp"
#include "support/api/names.hpp"
#include "support/error.hpp"

namespace cp::build {
namespace {

bool has(const Strings& options, const std::string& option) { return std::ranges::count(options, option); }

// The preprocessor's options are left out: compiled code has no macro or #include left to honour them.
OptionUses uses_of(const Toolchain& toolchain, const Strings& options, const std::string& target) {
  constexpr std::array<std::string_view, 6> preprocessor{"-D",       "-U",      "-I",
                                                         "-isystem", "-iquote", "-idirafter"};
  Strings others;
  for (size_t i = 0; i < options.size(); ++i) {
    const auto name = std::ranges::find_if(
        preprocessor, [&](std::string_view each) { return options[i].starts_with(each); });
    if (name == preprocessor.end()) {
      others.push_back(options[i]);
    } else if (options[i] == *name && ++i == options.size()) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", options.back(), " lacks its value");
    }
  }
  return toolchain.sort_options(others, target);
}

// Clang would take these and do nothing with them, since it links no device code.
void refuse_linker_options(const Strings& options) {
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    if (option.starts_with("-Wl,") || option.starts_with("-L") || option.starts_with("-fuse-ld=") ||
        option.starts_with("-Xoffload-linker") || (option.starts_with("-l") && option != "-lineinfo") ||
        is_one_of(option, {"-Xlinker", "-shared", "-static", "-rdynamic", "-pie", "-no-pie"})) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option,
           " is for the linker of host code; to link device code, give the program each part as an image");
    }
    if (is_one_of(option, {"-mllvm", "-Xclang", "-Xptxas", "--ptxas-options"}))
      ++i;  // Its value is another tool's.
  }
}

// An option for source is honoured by compiling source with it, now or in the earlier build that a unit is
// from.
void require_source_options_used(const Toolchain& toolchain, const Job& job) {
  for (const std::string& option : uses_of(toolchain, job.options, job.target).source) {
    const auto is_compiled_with_it = [&](const Unit& unit) {
      return unit.options == job.options || has(uses_of(toolchain, unit.options, job.target).source, option);
    };
    if (std::ranges::any_of(job.units, is_compiled_with_it)) continue;
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, " is for source, and ", job.units[0].name,
         " is already compiled");
  }
}

// The code generator's settings that the options give a value, such as -O and -march, each with its option.
std::map<std::string, std::string> settings_of(const OptionUses& uses) {
  std::map<std::string, std::string> settings;
  for (const std::string& option : uses.generator) {
    if (!has(uses.inexact, option))
      settings[option.substr(0, option.starts_with("-O") ? 2 : option.find('='))] = option;
  }
  return settings;
}

// One code generator serves all units, so it cannot give each its own value of a setting. A level such as -O3
// only allows optimising, so the lowest honours them all: this returns it, if they differ.
Strings settle_disagreement(const Toolchain& toolchain, const Job& job) {
  constexpr std::array<std::string_view, 8> levels{"-O0", "-Og", "-O1", "-Oz", "-Os", "-O2", "-O3", "-Ofast"};
  const auto rank = [&](const std::string& level) { return std::ranges::find(levels, level); };
  const auto of_link = settings_of(uses_of(toolchain, job.options, job.target));
  std::map<std::string, std::string> seen;
  Strings lowest;
  for (const Unit& unit : job.units) {
    for (const auto& [setting, option] : settings_of(uses_of(toolchain, unit.options, job.target))) {
      std::string& first = seen.try_emplace(setting, option).first->second;
      if (first == option || of_link.contains(setting)) continue;
      if (setting != "-O") {
        fail(CP_RESULT_ERROR_UNSUPPORTED, unit.name, " was compiled with ", option, " and another part with ",
             first, ", but their code is generated together; give the link the one that it should use");
      }
      if (rank(option) < rank(first)) first = option;
      lowest = {first};
    }
  }
  return lowest;
}

// The units' options, and then the job's own. Inexact arithmetic stays allowed only if every unit allows it.
Strings link_options(const Toolchain& toolchain, const Job& job) {
  Strings options;
  for (size_t i = 0; i < job.units.size(); ++i) {
    const Strings& own = job.units[i].options;
    if (own != job.options && (i == 0 || own != job.units[i - 1].options)) options = options + own;
  }
  for (const std::string& option : uses_of(toolchain, options, job.target).inexact) {
    if (!std::ranges::all_of(job.units, [&](const Unit& unit) { return has(unit.options, option); }))
      std::erase(options, option);
  }
  return options + settle_disagreement(toolchain, job) + job.options;
}

// The job has only the device's rules, under any of its names. One for a refinement, such as sm_90a, is only
// for code that has it.
bool is_for(const policy::Rule& rule, const Job& job, const Artifact& code) {
  return policy::is_for_target(rule, job.target) || rule.target == code.target ||
         !rule.target.starts_with(job.target);
}

// These return the message for the first thing that the job asks and the code cannot give, or nothing.

std::string policy_obstacle(const Job& job, const Artifact& code, std::string_view cause) {
  for (const policy::Rule& rule : job.rules) {
    for (const KernelInfo& kernel : code.kernels) {
      if (!is_for(rule, job, code) || !policy::matches(rule.kernel, kernel.symbol)) continue;
      return cat(rule.source, ": '", policy::display_name(kernel.symbol), "' cannot take the policy '",
                 to_string(rule), "': ", cause);
    }
  }
  return {};
}

std::string obstacle(const Job& job, const Artifact& code, const std::string& name) {
  for (const VariableInfo& variable : code.variables) {
    if (!variable.external && !variable.constant && policy::is_listed(job.managed, variable.symbol))
      return cat(name, " was built with its own '", variable.symbol,
                 "', which therefore cannot be managed; declare it extern");
  }
  if (code.binary.empty()) return {};
  if (!job.constants.empty()) return name + " is a binary, whose specialization constants are fixed";
  return policy_obstacle(job, code, name + " is a binary with no PTX or IR");
}

// Machine code is what its author tested, so the IR beside it is chosen only where the job needs that.
bool takes_its_ir(const Contents& contents, const Job& job, const std::string& name, bool generator_options) {
  const std::string refusal = contents.whole_program && job.units.size() > 1
                                  ? name +
                                        " is already linked, so it cannot be linked again; give its source, "
                                        "its IR or relocatable code"
                                  : obstacle(job, contents.code, name);
  if (contents.ir && (contents.code.binary.empty() || generator_options || !refusal.empty())) return true;
  if (!refusal.empty()) fail(CP_RESULT_ERROR_UNSUPPORTED, refusal);
  return false;
}

Contents describe(const Toolchain& toolchain, const Unit& unit, const Job& job) {
  try {
    return toolchain.describe(unit, job);
  } catch (const Error& error) {
    if (error.code() == CP_RESULT_ERROR_INVALID_IMAGE) explain_host_code(unit, error.what());
    throw;
  }
}

// Leaves in each unit either its machine code or its IR. Returns the machine code, if that is a whole
// program.
std::optional<Artifact> choose_code(const Toolchain& toolchain, Job& job) {
  const Strings generator_options = uses_of(toolchain, job.options, job.target).generator;
  bool has_ir = false;
  std::optional<Artifact> finished;
  for (Unit& unit : job.units) {
    Contents contents = describe(toolchain, unit, job);
    if (takes_its_ir(contents, job, unit.name, !generator_options.empty())) {
      unit = std::move(*contents.ir);
    } else if (!contents.code.binary.empty()) {
      unit.code = contents.code.binary;
      if (contents.whole_program) finished = std::move(contents.code);
    }
    has_ir |= unit.format != CP_FORMAT_BINARY;
  }
  if (!has_ir && !generator_options.empty()) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", generator_options[0], " needs PTX, IR or source, and ",
         job.units[0].name, " is a binary");
  }
  return finished;
}

}  // namespace

void add_image(Job& job, const Toolchain& toolchain, Unit image) {
  if (image.format != CP_FORMAT_BUNDLE && !(toolchain.formats() & bit(image.format))) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, image.name, " is ", enum_name("cp_format_t", image.format),
         ", which cannot be built for ", job.target);
  }
  if (image.format == CP_FORMAT_SOURCE || image.format == CP_FORMAT_OPENCL_C) image.options = job.options;
  job.units.push_back(std::move(image));
}

void add_translated(Job& job, const Job& earlier) {
  for (const Unit& unit : earlier.units) job.units.emplace_back(unit).options = earlier.options;
  job.rules.insert(job.rules.begin(), earlier.rules.begin(), earlier.rules.end());
  job.constants.insert(job.constants.begin(), earlier.constants.begin(), earlier.constants.end());
  adopt_instances(job, earlier);
}

Job translate(const Toolchain& toolchain, Job job, std::string& log) {
  if (job.units.empty()) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "there is no code to build");
  refuse_linker_options(job.options);
  require_source_options_used(toolchain, job);
  job.options = link_options(toolchain, job);
  translate_units(toolchain, job, log);
  return job;
}

void require_linkable(const Toolchain& toolchain, Job job) { choose_code(toolchain, job); }

void link(const Toolchain& toolchain, const Job& job, Artifact& artifact) {
  Job chosen = job;
  std::optional<Artifact> finished = choose_code(toolchain, chosen);
  if (!finished) return toolchain.generate(chosen, artifact);
  refuse_rules(job, *finished, "it is in a binary", artifact.report);
  artifact.target = std::move(finished->target);
  artifact.binary = std::move(finished->binary);
  artifact.kernels = std::move(finished->kernels);
  artifact.variables = std::move(finished->variables);
}

std::vector<policy::Operand> survey(const Toolchain& toolchain, const Job& job) {
  Job ir = job;
  for (Unit& unit : ir.units) {
    if (unit.format == CP_FORMAT_BINARY) unit = toolchain.describe(unit, job).ir.value_or(unit);
  }
  std::erase_if(ir.units, [](const Unit& unit) { return unit.format == CP_FORMAT_BINARY; });
  return ir.units.empty() ? std::vector<policy::Operand>() : toolchain.survey(ir);
}

bool serves_as_it_is(const Artifact& built, const Job& job) {
  return job.options.empty() && std::ranges::all_of(job.rules, &policy::Rule::optional) &&
         obstacle(job, built, "").empty();
}

void refuse_rules(const Job& job, const Artifact& code, std::string_view cause, policy::Report& report) {
  if (const std::string refusal = policy_obstacle(job, code, cause); !refusal.empty())
    fail(CP_RESULT_ERROR_UNSUPPORTED, refusal);
  for (const policy::Rule& rule : job.rules) {
    if (!rule.optional && is_for(rule, job, code)) {
      Strings known;
      for (const KernelInfo& kernel : code.kernels) known.push_back(policy::display_name(kernel.symbol));
      fail(CP_RESULT_ERROR_INVALID_POLICY, rule.source, ": '", to_string(rule), "' names no kernel",
           suggestion(rule.kernel, known));
    }
    report.unmatched.push_back(cat(rule.source, ": ", to_string(rule)));
  }
}

}  // namespace cp::build
