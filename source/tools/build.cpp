// cpctl build
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <optional>
#include <ranges>

#include "policy/syntax/rule.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/pending_file.hpp"
#include "support/signals.hpp"
#include "tools/json.hpp"
#include "tools/outputs.hpp"
#include "tools/workload.hpp"

namespace cp::tools {
namespace {

struct Target {
  std::string name;
  Device device;
  Program program;  // Null until its adapter's turn.

  bool built() const { return program.build_info(device).state == CP_BUILD_STATE_BUILT; }
  bool tried() const { return program && program.build_info(device).state != CP_BUILD_STATE_NOT_BUILT; }
  bool has_policies() const { return device.has(CP_FEATURE_OPERAND_POLICIES); }
};

bool is_text(std::string_view bytes) { return bytes.find('\0') == std::string_view::npos; }

// What is written, and where.
struct Emission {
  explicit Emission(const BuildCommand& command)
      : wanted(!command.emit.empty() || !command.output.empty()),
        to_stdout(wanted && (command.output.empty() || command.output == "-")),
        only_text(to_stdout && (command.json || isatty(STDOUT_FILENO))) {}
  bool wanted;
  bool to_stdout;
  bool only_text;
};

std::vector<Target> find_targets(const std::vector<std::string>& lists) {
  std::vector<Target> targets;
  for (const std::string& list : lists) {
    for (const std::string_view piece : split(list, ',')) {
      const std::string name(trim(piece));
      if (name.empty()) throw UsageError(cat("--target '", list, "' has an empty name"));
      const Device device = Device::offline(name);
      const auto same = [&](const Target& target) { return target.device.get() == device.get(); };
      if (std::ranges::none_of(targets, same)) targets.push_back({name, device, {}});
    }
  }
  return targets;
}

// The flags as a policy line spells them.
Strings policy_words(cp_access_flags_t flags) {
  Strings words = flag_words("cp_access_flags_t", flags & ~policy::share_bits);
  if (flags & CP_ACCESS_KEEP_SHARE) words.push_back(policy::flags_to_string(flags & policy::share_bits));
  return words;
}

std::vector<BuildOptions::Variant> parse_variants(const std::vector<std::string>& specs) {
  std::vector<BuildOptions::Variant> variants;
  for (const std::string& spec : specs) {
    const auto [name, policy] = split_assignment(spec, "--variant", "NAME=SPEC, as in fast=gemm:1=stream");
    auto variant = std::ranges::find(variants, name, &BuildOptions::Variant::name);
    if (variant == variants.end()) variant = variants.insert(variant, {name, {}});
    variant->policies.push_back(policy);
  }
  return variants;
}

// Tries every target, so that each has its report, and then throws the first failure.
void build_targets(const BuildCommand& command, std::vector<Target>& targets) {
  BuildOptions options = build_options(command.source);
  options.variants = parse_variants(command.variants);
  const std::vector<Image> images = load_images(command.source);
  std::optional<Exception> failure;
  for (const Target& first : targets) {
    if (first.program) continue;
    const auto shares_adapter = [&](const Target& target) {
      return std::string_view(target.device.adapter()) == first.device.adapter();
    };
    std::vector<Device> devices;
    for (const Target& target : targets)
      if (shares_adapter(target)) devices.push_back(target.device);
    const Program program(Context(devices), images);
    for (Target& target : targets)
      if (shares_adapter(target)) target.program = program;
    try {
      program.build(options);
    } catch (const Exception& error) {
      if (!failure) failure = error;
    }
  }
  if (failure) throw Exception(*failure);
}

std::string emitted(const std::string& emit, const std::vector<Target>& targets) {
  const bool several = targets.size() > 1;
  const cp_output_t output = emit == "lowered"             ? CP_OUTPUT_LOWERED
                             : emit == "asm"               ? CP_OUTPUT_ASSEMBLY
                             : emit == "bundle" || several ? CP_OUTPUT_BUNDLE
                                                           : CP_OUTPUT_BINARY;
  std::string bytes;
  for (const Target& target : targets) {
    const std::string_view own = target.program.output(target.device, output);
    if (several && output != CP_OUTPUT_BUNDLE) {
      if (!is_text(own))
        throw UsageError(cat("--emit ", emit, " is no text for ", target.name, "; build it alone"));
      bytes += cat("// target ", target.name, '\n');
    }
    bytes += own;
  }
  return bytes;
}

std::string operand_line(const cp_operand_info_t& operand) {
  std::vector<std::string> counts;
  const auto count = [&](uint32_t number, const char* what) {
    if (number) counts.push_back(cat(number, ' ', what, number == 1 ? "" : "s"));
  };
  count(operand.loads, "load");
  count(operand.stores, "store");
  count(operand.atomics, "atomic");
  return cat("  operand ", operand.path, *operand.name ? cat(" (", operand.name, ')') : "", ": ",
             join(counts), operand.uncertain ? cat("; ", operand.uncertain, " uncertain") : "", '\n');
}

// Every kernel and path that a policy can name.
std::string survey(const Target& target) {
  std::map<std::string_view, std::string> lines;
  if (target.has_policies()) {
    for (const cp_operand_info_t& operand : target.program.operands(target.device))
      lines[operand.kernel] += operand_line(operand);
  }
  std::string text;
  for (const cp_kernel_info_t& kernel : target.program.kernels(target.device)) {
    if (*kernel.variant) continue;
    const bool mangled = std::string_view(kernel.name) != kernel.symbol;
    text +=
        cat("kernel ", kernel.name, mangled ? cat(" (", kernel.symbol, ')') : "", '\n', lines[kernel.symbol]);
  }
  return text.empty() ? "no kernel is defined or instantiated\n" : text;
}

void print_text(const Target& target, std::string_view error, std::ostream& out) {
  const cp_build_info_t info = target.program.build_info(target.device);
  const std::string_view log = trim(info.log);
  if (error.find(log) == std::string_view::npos) std::cerr << target.name << ": " << log << '\n';
  const std::string outcome = target.built() ? "built" : enum_word("cp_result_t", info.result);
  const bool refined = target.built() && target.name != info.target;
  out << "target " << target.name << ": " << outcome << (refined ? cat(" as ", info.target) : "") << '\n'
      << target.program.output(target.device, CP_OUTPUT_REPORT);
  if (target.built() && (!target.has_policies() || target.program.report(target.device).empty()))
    out << survey(target);
}

Json describe(const cp_report_entry_t& entry) {
  return {{"kernel", entry.kernel},
          {"variant", entry.variant},
          {"operand", entry.operand},
          {"kind", enum_word("cp_access_kind_t", entry.kind)},
          {"outcome", enum_word("cp_outcome_t", entry.outcome)},
          {"requested", policy_words(entry.requested)},
          {"applied", policy_words(entry.applied)},
          {"location", entry.location},
          {"before", entry.before},
          {"after", entry.after},
          {"reason", entry.reason}};
}

Json describe(const cp_operand_info_t& operand) {
  return {{"kernel", operand.kernel},      {"path", operand.path},     {"name", operand.name},
          {"loads", operand.loads},        {"stores", operand.stores}, {"atomics", operand.atomics},
          {"uncertain", operand.uncertain}};
}

Json describe(const cp_kernel_info_t& kernel) {
  Json parameters = Json::array();
  for (uint32_t index = 0; index < kernel.parameter_count; ++index)
    parameters.push_back({{"name", kernel.parameters[index].name}, {"size", kernel.parameters[index].size}});
  return {{"symbol", kernel.symbol},
          {"name", kernel.name},
          {"variant", kernel.variant},
          {"parameters", parameters}};
}

Json describe(const Target& target) {
  const cp_build_info_t info = target.program.build_info(target.device);
  Json json = {{"target", target.name},
               {"adapter", target.device.adapter()},
               {"result", enum_word("cp_result_t", info.result)},
               {"built_for", info.target},
               {"cached", info.cached},
               {"log", info.log}};
  for (const char* list : {"report", "unmatched", "kernels", "operands"}) json[list] = Json::array();
  const auto add = [&](const char* list, const auto& items) {
    for (const auto& item : items) json[list].push_back(describe(item));
  };
  if (target.built()) add("kernels", target.program.kernels(target.device));
  if (!target.has_policies()) return json;
  add("report", target.program.report(target.device));
  if (!target.built()) return json;
  add("operands", target.program.operands(target.device));
  for (const auto line : split(target.program.output(target.device, CP_OUTPUT_UNMATCHED_POLICIES), '\n'))
    if (!line.empty()) json["unmatched"].push_back(line);
  return json;
}

// Prints what became of each target that was tried, and `output` if that goes to standard output.
void report(const BuildCommand& command, const std::vector<Target>& targets, const std::string& output,
            const std::optional<Exception>& failure) {
  const bool to_stdout = Emission(command).to_stdout;
  const auto tried = std::views::filter(&Target::tried);
  if (command.json) {
    Json json = {{"result", enum_word("cp_result_t", failure ? failure->result() : CP_RESULT_SUCCESS)}};
    if (failure) json["error"] = failure->what();
    json["targets"] = Json::array();
    for (const Target& target : targets | tried) json["targets"].push_back(describe(target));
    if (to_stdout && !failure) json["output"] = output;
    print(json);
  } else {
    for (const Target& target : targets | tried)
      print_text(target, failure ? failure->what() : "", to_stdout ? std::cerr : std::cout);
    if (to_stdout) std::cout << output;
  }
  if (!std::cout.flush()) fail(CP_RESULT_ERROR_SYSTEM, "cannot write to standard output");
}

}  // namespace

void build(const BuildCommand& command) {
  const Emission emission(command);
  if (emission.wanted && !emission.to_stdout) {
    require_separate("-o", {command.output}, code_inputs(command.source));
    require_separate("-o", {command.output}, policy_inputs(command.source));
  }
  clean_up_on_signals({command.output});
  std::vector<Target> targets;
  std::string bytes;
  std::optional<PendingFile> output;
  std::optional<Exception> failure;
  try {
    targets = find_targets(command.targets);
    build_targets(command, targets);
    if (emission.wanted) bytes = emitted(command.emit, targets);
    if (emission.only_text && !is_text(bytes))
      throw UsageError("a binary cannot go to a terminal or into JSON; name a file with -o");
    if (emission.wanted && !emission.to_stdout) output.emplace(command.output, bytes);
  } catch (const Exception& error) {
    failure = error;
  } catch (const Error& error) {
    failure.emplace(error.code(), error.what());
  }
  report(command, targets, bytes, failure);
  if (failure) throw Exception(*failure);
  if (output) output->commit();  // Last, since reporting can fail too.
}

}  // namespace cp::tools
