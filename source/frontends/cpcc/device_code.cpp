#include "frontends/cpcc/device_code.hpp"

#include <algorithm>

#include "frontends/cpcc/host_compiler.hpp"
#include "frontends/cpcc/words.hpp"

namespace cp::cpcc {
namespace {

using Reason = Target::Reason;

constexpr const char* policy_option = "--policy";

// The first error that a compiler names, or else the message's first line, which begins with the target.
std::string cause_of(const Exception& failure) {
  const std::vector<std::string_view> lines = split(message_of(failure), '\n');
  const auto error =
      std::ranges::find_if(lines, [](std::string_view line) { return line.find(" error: ") != line.npos; });
  return std::string(error == lines.end() ? lines[0] : *error);
}

// Prints the compiler's messages in a failure, and then fails with its first line.
[[noreturn]] void report_failure(Steps& steps, const Exception& failure, const std::string& subject,
                                 std::string_view advice) {
  const std::string_view message = message_of(failure);
  const size_t end = std::min(message.find('\n'), message.size());
  steps.report(message.substr(end));
  std::string_view first = message.substr(0, end);
  if (first.ends_with(':')) first.remove_suffix(1);
  fail(failure.result(), subject, ": ", first, advice);
}

// libcp would let the host or another program provide a missing variable. CUDA does not.
void require_own_variables(const Program& program, Device device) {
  for (const cp_variable_info_t& variable : program.variables(device)) {
    if (!variable.imported) continue;
    throw Exception(CP_RESULT_ERROR_BUILD_FAILED,
                    cat("the variable '", variable.name, "' is used, but no image defines it"));
  }
}

}  // namespace

std::string_view message_of(const Exception& failure) {
  std::string_view message = failure.what();
  if (message.starts_with("cp")) message.remove_prefix(message.find(' ') + 1);
  if (message.starts_with("offline ")) message.remove_prefix(message.find(' ') + 1);
  return message;
}

Strings DeviceCompiler::options_for(const Source& source, const Target& target) const {
  Strings options = Strings{source.language == Language::hip ? "--language=hip" : "--language=cuda"} +
                    source.options + host_macros_ + command_.device_options;
  if (command_.relocatable) options = options + Strings{"-rdc=true", "-cuid=" + hex(source.id)};
  if (command_.quiet) options.emplace_back("-w");
  if (target.is_amd()) {
    options = options + command_.amd_options;
    // One line serves all AMD targets, and only those from gfx10 on have a mode to choose.
    if (target.name.starts_with("gfx9")) std::erase(options, "-mno-cumode");
    return options;
  }
  if (target.is_nvidia()) return options + command_.nvidia_options + Strings(command_.device_debug, "-G");
  if (target.name != "host") return options;
  // Kernels are optimised whatever -O says, as with nvcc, unless they are to be stepped through.
  if (command_.device_debug || (command_.debug && is_one_of(command_.level, {"", "-O0", "-Og"}))) {
    options.emplace_back("-G");
  } else if (command_.debug || std::ranges::count(command_.nvidia_options, "-lineinfo")) {
    options.emplace_back("-lineinfo");
  }
  if (command_.address_sanitizer) options.emplace_back("-fsanitize=address");
  return options;
}

void DeviceCompiler::build(const Program& program, Device device, const Strings& options, bool links) {
  const BuildDesc base({.options = options, .flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT});
  cp_build_desc_t desc = *base.get();
  built_ = true;
  // As lines of a file, policies may name the kernels of the program's other sources.
  const std::string lines = join(command_.policies, "\n");
  std::vector<cp_policy_file_t> files;
  for (const std::string& path : command_.policy_files) files.push_back({path.c_str(), nullptr});
  if (!lines.empty()) files.push_back({policy_option, lines.c_str()});
  desc.policy_file_count = files.size();
  desc.policy_files = files.data();
  check((links ? cpProgramBuild : cpProgramCompile)(program.get(), 1, &desc));
  steps_.report(program.build_info(device).log);
  if (!links) return;
  if (command_.goal <= Goal::object) require_own_variables(program, device);
  if (lines.empty()) return;

  std::set<std::string> passed_over;
  const std::scoped_lock lock(mutex_);
  for (const std::string_view piece : split(program.output(device, CP_OUTPUT_UNMATCHED_POLICIES), '\n')) {
    const std::string line(piece);
    if (line.starts_with(policy_option) && (!unmatched_ || unmatched_->contains(line)))
      passed_over.insert(line);
  }
  unmatched_ = std::move(passed_over);
}

std::string DeviceCompiler::compile_for(const Source& source, const Target& target) {
  const Strings options = options_for(source, target);
  const bool is_nvidia_output = command_.goal == Goal::ptx || command_.goal == Goal::cubin;
  const bool links = !command_.relocatable || is_nvidia_output;
  std::string bytes;
  steps_.perform(
      cat("device code of ", as_typed({source.path}), " for ", target.name, ": ", as_typed(options)), [&] {
        const Program program(Context(target.device), Image::from_file(source.path, CP_FORMAT_SOURCE));
        build(program, target.device, options, links);
        bytes = program.output(target.device, command_.goal == Goal::ptx     ? CP_OUTPUT_LOWERED
                                              : command_.goal == Goal::cubin ? CP_OUTPUT_BINARY
                                                                             : CP_OUTPUT_BUNDLE);
        if (!command_.keep || !links) return;
        const std::string folder = command_.keep_folder.empty() ? "." : command_.keep_folder;
        const std::string_view lowered = program.output(target.device, CP_OUTPUT_LOWERED);
        const char* suffix = target.is_nvidia()                         ? ".ptx"
                             : target.is_amd() || target.name == "host" ? ".ll"
                                                                        : ".spv";
        write_file(cat(folder, '/', source.stem(), '.', target.name, suffix), lowered);
      });
  return bytes;
}

DeviceCode DeviceCompiler::compile(const Source& source) {
  std::call_once(chosen_, [&] {
    targets_ = choose_targets(command_, steps_);
    host_macros_ = macros_of_host_options(command_);
  });
  std::vector<std::string> results(targets_.size());
  std::vector<std::optional<Exception>> failures(targets_.size());
  steps_.for_each(targets_.size(), [&](size_t index) {
    try {
      results[index] = compile_for(source, targets_[index]);
    } catch (const Exception& failure) {
      failures[index] = failure;
    }
  });

  DeviceCode code;
  bool runs_on_own_gpu = false;
  for (size_t index = 0; index < targets_.size(); ++index) {
    if (failures[index]) continue;
    code.bytes += results[index];
    code.targets.push_back(targets_[index].name);
    runs_on_own_gpu |= targets_[index].reason == Reason::present;
  }
  for (size_t index = 0; index < targets_.size(); ++index) {
    if (!failures[index]) continue;
    const Exception& failure = *failures[index];
    const Target& target = targets_[index];
    const bool lacks_tools = failure.result() == CP_RESULT_ERROR_UNAVAILABLE;
    if (lacks_tools && target.reason != Reason::listed && target.reason != Reason::host) {
      steps_.warn("not building for " + cause_of(failure));
    } else if (target.reason == Reason::host && runs_on_own_gpu) {
      // Inline PTX, for example, should not keep a program from the GPU that it was written for.
      steps_.warn(cat("the kernels of ", source.path, " will not run on the host: ", cause_of(failure)));
    } else {
      std::string advice =
          code.targets.empty() ? "" : cat("\nIt builds with --target ", join(code.targets, ","), '.');
      if (std::string_view(failure.what()).find("no image defines") != std::string::npos)
        advice = "\nIf another file defines it, compile both with -dc or -rdc=true.";
      report_failure(steps_, failure, source.path, advice);
    }
  }
  return code;
}

std::string DeviceCompiler::link(const std::vector<Image>& parts, const std::string& target) {
  std::string bytes;
  steps_.perform(cat("device link for ", target), [&] {
    const Device device = Device::offline(target);
    const Program program(Context(device), parts);
    // Machine code is generated only now, so the options of NVIDIA's assembler still apply.
    build(program, device, Target{target, device}.is_nvidia() ? command_.nvidia_options : Strings(), true);
    bytes = program.output(device, CP_OUTPUT_BUNDLE);
  });
  return bytes;
}

void DeviceCompiler::check_policies() {
  if (!built_ && !command_.dry_run && !(command_.policies.empty() && command_.policy_files.empty()))
    steps_.warn(
        "the policies change nothing, since no device code is compiled here; give them with the source");
  if (!unmatched_ || unmatched_->empty()) return;
  const std::string message = cat("no kernel or target has the name in ", join(*unmatched_));
  // The kernel may be in a file that another command compiles.
  if (command_.goal == Goal::object || command_.goal == Goal::archive) return steps_.warn(message);
  refuse(message);
}

}  // namespace cp::cpcc
