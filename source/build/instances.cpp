#include "build/instances.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "build/kernel_definitions.hpp"
#include "build/source_tokens.hpp"
#include "ir/llvm/syntax.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::build {
namespace {

constexpr std::string_view option_start = "--instantiate=";
constexpr std::string_view marker = "__cp_instance_";  // Starts the names that a use adds to the source.

std::string without_spaces(std::string name) {
  std::erase(name, ' ');
  return name;
}

// In `k<float*>` the star is a pointer's, and in `k<*>` a glob's.
bool names_one_instance(const std::string& given) {
  const std::string name = without_spaces(given);
  const size_t open = name.find('<');
  return open != name.npos && name.find('*') > open && !name.ends_with('*') &&
         name.find_first_of("?;#{}\n\r\\") == name.npos && name.find("<*") == name.npos &&
         name.find(",*") == name.npos;
}

// The C++ symbol that starts at `at`.
std::string_view symbol_at(std::string_view code, size_t at) {
  size_t end = at;
  while (end < code.size() && in_word(code[end])) ++end;
  return code.substr(at, end - at);
}

// Whether translated code already has a symbol that `name` stands for.
bool has_instance(const Unit& unit, const std::string& name, bool as_glob) {
  const std::string_view code = unit.code;
  const std::string_view bare = bare_name(name);
  const bool whole_only = !as_glob && name.find('*') != name.npos;
  std::set<std::string_view> seen;
  for (size_t at = code.find("_Z"); at != code.npos; at = code.find("_Z", at)) {
    const std::string_view symbol = symbol_at(code, at);
    at += symbol.size();
    if (symbol.find(bare) == symbol.npos || !seen.insert(symbol).second) continue;
    const size_t rank = policy::Name(symbol).specificity(name);
    if (whole_only ? rank == SIZE_MAX : rank != 0) return true;
  }
  return false;
}

// `name` as the end of the source must spell it, if the source defines such a template. One that is in a
// single namespace needs no qualifier.
std::optional<std::string> spelling_in(const KernelDefinitions& definitions, const std::string& name) {
  std::set<std::string> scopes;
  for (const KernelDefinition& kernel : definitions.all) {
    if (kernel.is_template && kernel.name == bare_name(name)) scopes.insert(join(kernel.scope, "::"));
  }
  if (scopes.empty()) return std::nullopt;
  const bool qualified = name.find("::") < name.find('<');
  return qualified || scopes.size() > 1 ? name : cat(*scopes.begin(), "::", name);
}

// Only a constant of the host's may name a kernel, and only a device variable is sure to be in the output.
std::string use_of(std::string spelling, size_t number) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (size_t at = 0; (at = spelling.find(unnamed)) != spelling.npos;) spelling.erase(at, unnamed.size());
  std::string type = "auto " + cat(marker, "address_", number);
  if (trim(spelling).ends_with(')')) {  // Its parameters choose among overloads.
    size_t open = spelling.size();
    for (int depth = 0; open-- > 0;) {
      depth += (spelling[open] == ')') - (spelling[open] == '(');
      if (depth == 0 && spelling[open] == '(') break;
    }
    if (open < spelling.size()) {
      type = cat("void (*", marker, "address_", number, ')', spelling.substr(open));
      spelling.resize(open);
    }
  }
  return cat("\n\n#line 1 \"<instance>\"\nstatic constexpr ", type, " = &", spelling, ";\n__device__ auto ",
             marker, number, " = ", marker, "address_", number, ";\n");
}

// A line such as `@llvm.compiler.used = appending global [2 x ptr] [ptr @a, ptr @b], section "..."`.
std::string list_without_markers(std::string_view line) {
  const size_t count = line.find('[') + 1;
  const size_t type = line.find(" x ");
  const size_t first = line.find("] [") + 3;
  const size_t end = line.rfind(']');
  std::vector<std::string_view> items = llvm::split_list(line.substr(first, end - first));
  std::erase_if(items, [](std::string_view item) { return item.find(marker) != item.npos; });
  if (items.empty()) return {};
  return cat(line.substr(0, count), items.size(), line.substr(type, first - type), join(items),
             line.substr(end));
}

// Takes the uses out of PTX or LLVM IR again, and returns the symbol that each had, by its number.
std::map<uint64_t, std::string> take_uses(Unit& unit) {
  const bool is_ptx = unit.format == CP_FORMAT_PTX;
  std::map<uint64_t, std::string> symbols;
  std::string& code = unit.code;
  for (size_t at = code.find(marker); at != code.npos; at = code.find(marker, at)) {
    const size_t start = code.rfind('\n', at) + 1;
    const std::string line = code.substr(start, code.find('\n', at) - start);
    const size_t value = line.find("_Z", line.find('='));
    std::string kept;
    if (line.starts_with("@llvm.")) {
      kept = list_without_markers(line);
    } else if (is_ptx ? line.find(".b64") == line.npos || line.find('=') != line.npos
                      : line.starts_with('@')) {
      const auto number = parse_number(symbol_at(code, at + marker.size()));
      if (number && value != line.npos) symbols[*number] = policy::source_symbol(symbol_at(line, value));
    } else {
      kept = is_ptx ? ".b64 0" : line;  // Debug information.
    }
    code.replace(start, line.size(), kept);
    at = start + kept.size();
  }
  return symbols;
}

// The instances that the translated units lack, and whether each must be made even if no source seems to have
// it.
std::vector<std::pair<std::string, bool>> missing_instances(const Job& job) {
  std::vector<std::pair<std::string, bool>> missing;
  std::set<std::string> seen;
  const auto consider = [&](const std::string& name, bool asked) {
    if (!names_one_instance(name) || resolved(job.instances, name) != name ||
        !seen.insert(without_spaces(name)).second)
      return;
    if (std::ranges::none_of(job.units, [&](const Unit& unit) { return has_instance(unit, name, !asked); }))
      missing.emplace_back(name, asked);
  };
  for (const Instance& instance : job.instances) consider(instance.name, true);
  // A policy file is for many programs, so it adds no kernel to one.
  for (const policy::Rule& rule : job.rules) {
    if (!rule.optional) consider(rule.kernel, false);
  }
  return missing;
}

void respell_rules(Job& job) {
  for (policy::Rule& rule : job.rules) {
    const std::string symbol = resolved(job.instances, rule.kernel);
    if (symbol != rule.kernel && !policy::matches(rule.kernel, symbol)) rule.kernel = symbol;
  }
}

// `sources` are the job's units of source, by position, as they were before they were translated.
void instantiate(const Toolchain& toolchain, Job& job, const std::map<size_t, Unit>& sources, Strings& logs) {
  const auto missing = missing_instances(job);
  if (missing.empty()) return;
  std::map<size_t, KernelDefinitions> definitions;
  for (const auto& [index, source] : sources) definitions[index] = find_kernel_definitions(source);
  std::map<size_t, std::string> uses;
  for (size_t number = 0; number < missing.size(); ++number) {
    const auto& [name, asked] = missing[number];
    bool placed = false;
    for (const auto& [index, defined] : definitions) {
      const auto spelling = spelling_in(defined, name);
      if (spelling) uses[index] += use_of(*spelling, number);
      placed |= spelling.has_value();
    }
    // A macro may write the template.
    for (const auto& [index, source] : sources) {
      if (!placed && asked && (sources.size() == 1 || source.code.find(bare_name(name)) != std::string::npos))
        uses[index] += use_of(name, number);
    }
  }
  for (const auto& [index, text] : uses) {
    Unit source = sources.at(index);
    source.code += text;
    logs[index].clear();  // Its warnings come again.
    job.units[index] = toolchain.translate(source, job.target, logs[index]);
    for (auto& [number, symbol] : take_uses(job.units[index])) {
      if (number < missing.size()) job.instances.push_back({missing[number].first, std::move(symbol)});
    }
  }
}

}  // namespace

Job with_instances_listed(Job job) {
  const auto is_instance = [](const std::string& option) { return option.starts_with(option_start); };
  for (const std::string& option : job.options) {
    if (!is_instance(option)) continue;
    const std::string_view name = trim(std::string_view(option).substr(option_start.size()));
    if (name.empty()) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", option, " lacks its value");
    job.instances.push_back({std::string(name)});
  }
  std::erase_if(job.options, is_instance);
  return job;
}

void translate_units(const Toolchain& toolchain, Job& job, std::string& log) {
  std::map<size_t, Unit> sources;
  Strings logs(job.units.size());
  try {
    for (size_t i = 0; i < job.units.size(); ++i) {
      Unit& unit = job.units[i];
      if (unit.format == CP_FORMAT_SOURCE) sources[i] = unit;
      if (unit.format != CP_FORMAT_BINARY) unit = toolchain.translate(unit, job.target, logs[i]);
    }
    if (!sources.empty()) instantiate(toolchain, job, sources, logs);
  } catch (const Error&) {
    log += join(logs, "");
    throw;
  }
  log += join(logs, "");
  respell_rules(job);
}

std::string resolved(const std::vector<Instance>& instances, const std::string& name) {
  for (const Instance& instance : instances) {
    if (!instance.symbol.empty() && without_spaces(instance.name) == without_spaces(name))
      return instance.symbol;
  }
  return name;
}

void adopt_instances(Job& job, const Job& earlier) {
  job.instances.insert(job.instances.end(), earlier.instances.begin(), earlier.instances.end());
  respell_rules(job);
}

void require_instances(const Job& job, const std::vector<KernelInfo>& kernels) {
  for (const Instance& instance : job.instances) {
    const std::string wanted = resolved(job.instances, instance.name);
    const auto is_it = [&](const KernelInfo& kernel) { return policy::matches(wanted, kernel.symbol); };
    if (std::ranges::any_of(kernels, is_it)) continue;
    Strings known;
    for (const KernelInfo& kernel : kernels) known.push_back(policy::display_name(kernel.symbol));
    fail(CP_RESULT_ERROR_NOT_FOUND, "there is no kernel '", instance.name,
         "', and no source with a template of one to make it from", suggestion(instance.name, known));
  }
}

std::string note_on_templates(const Job& job) {
  std::string notes;
  for (const Unit& unit : job.units) {
    // To a compiler driver, which names the language, such a file is nothing unusual.
    const auto is_language = [](const std::string& option) { return option.starts_with("--language="); };
    if (unit.format != CP_FORMAT_SOURCE || std::ranges::any_of(unit.options, is_language)) continue;
    std::set<std::string> names;
    for (const KernelDefinition& kernel : find_kernel_definitions(unit).all) {
      if (kernel.is_template && !kernel.name.empty())
        names.insert(join(kernel.scope + Strings{kernel.name}, "::"));
    }
    if (names.empty()) continue;
    notes += cat("note: ", unit.name, " has only templates of kernels (", join(names),
                 "), and instantiates none. Name one with its arguments: --kernel '", *names.begin(),
                 "<...>' in cpctl, or the build option ", option_start, *names.begin(), "<...>\n");
  }
  return notes;
}

}  // namespace cp::build
