#include "targets/amd/toolchain.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "policy/llvm/amdgpu.hpp"
#include "policy/syntax/names.hpp"
#include "support/api/features.hpp"
#include "support/error.hpp"
#include "targets/amd/code_object.hpp"
#include "targets/amd/fixed_modes.hpp"
#include "targets/amd/helper_client.hpp"
#include "targets/amd/module.hpp"
#include "targets/amd/offload_bundle.hpp"
#include "targets/amd/older_ir.hpp"
#include "targets/amd/options.hpp"
#include "targets/amd/rocm.hpp"
#include "targets/amd/static_constants.hpp"
#include "targets/amd/target.hpp"
#include "targets/amd/whole_file.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/inline_ptx.hpp"
#include "targets/clang/static_variables.hpp"

namespace cp::amd {
namespace {

using build::Job;
using build::Unit;

// Source gets the device libraries after any optimiser has run. Other IR goes to the code generator as it is:
// a second optimisation could undo its policies.
constexpr std::string_view unfinished = "; To be optimised once it is linked.\n";

Strings run_comgr(const char* command, const std::string& target, Strings options, Strings inputs,
                  std::string& log) {
  return compile::run({command, target, {rocm().comgr.path()}, std::move(options), std::move(inputs)}, log);
}

// Only the installed LLVM knows what it can read, so IR is respelled once that has refused it.
Strings compile_ir(const char* command, const std::string& target, const Strings& options, Strings inputs,
                   std::string& log) {
  const size_t logged = log.size();
  try {
    return run_comgr(command, target, options, inputs, log);
  } catch (const Error& error) {
    bool changed = false;
    for (std::string& input : inputs) {
      auto older = in_older_spelling(input);
      changed |= older.has_value();
      if (older) input = std::move(*older);
    }
    if (!changed || error.code() != CP_RESULT_ERROR_BUILD_FAILED) throw;
  }
  log.resize(logged);
  return run_comgr(command, target, options, std::move(inputs), log);
}

Strings compile_ir(const char* command, const Job& job, Strings inputs, std::string& log) {
  return compile_ir(command, job.target, Options(job.options).backend, std::move(inputs), log);
}

// Gives static variables symbols that the host can look up. The program is linked, so their names are unique.
void export_static_variables(llvm::Module& module) {
  const llvm::Global* const list = clang::kept_list(module);
  if (!list) return;
  std::set<std::string> kept;
  llvm::for_each_name(list->value, "@", [&](std::string_view name) { kept.emplace(name); });
  for (llvm::Global& global : module.globals) {
    if (!kept.contains(global.name) || !clang::is_static(global) || !clang::host_may_write(global)) continue;
    global.prefix = cat("protected addrspace(", global.address_space(), ") externally_initialized");
  }
}

std::string compile_bare(const Unit& source, Options options, const std::string& target, std::string& log) {
  options.source.insert(options.source.begin(), "-std=c++17");  // hiprtc's own default is C++14.
  options.source.emplace_back("-fkeep-persistent-storage-variables");
  options.source.push_back("-iquote" + parent_folder(source.name));
  Strings headers;
  // hiprtc has what these two declare built in.
  for (const auto& [name, text] : kernel_headers({{"hip/hip_runtime.h", "\n"}, {"hip/hip_fp16.h", "\n"}}))
    headers.insert(headers.end(), {std::string(name), std::string(text)});
  const Strings libraries{rocm().comgr.path(), rocm().hiprtc.path()};
  const size_t logged = log.size();
  const auto translate = [&](const std::string& directives, bool optimise) {
    log.resize(logged);  // Each run gives the same warnings.
    const Strings text{directives + options.preamble + clang::named_source(source.name, source.code)};
    const Strings passes = optimise ? Strings{} : Strings{"-Xclang", "-disable-llvm-passes"};
    Strings output =
        compile::run({"hip-translate", target, libraries, options.source + passes, text + headers}, log);
    return clang::without_file_name(std::move(output.at(0)));
  };
  const std::string name = source.name + ".ll";
  const std::string code =
      clang::with_single_statics(tidy(with_writable_constants(translate, name), source), name);
  return clang::without_kept_constants(code, name);
}

Unit compile_source(const Unit& source, const std::string& target, std::string& log) {
  require_known_modes(source.options, target);
  const auto compile = [&](const clang::Dialect& dialect) {
    const Options options(dialect.other_options());
    if (dialect.bare()) return compile_bare(source, options, target, log);
    const std::string ir = tidy(compile_whole_file(source, dialect, target, log), source);
    return clang::without_file_name(
        compile_ir("amd-add-libraries", target, options.backend + options.libraries, {ir}, log).at(0));
  };
  return {source.name + ".ll", CP_FORMAT_LLVM_IR,
          cat(unfinished, clang::Dialect(source.options).compile(source, log, compile))};
}

// Fills in the artifact's target, kernels and variables.
void reflect(const std::string& code_object, const std::string& name, const Job& job,
             build::Artifact& artifact) {
  CodeObject code = read_code_object(code_object, name);
  if (!runs_on(code.target, job.target))
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is a code object for ", code.target,
         ", which does not run on ", job.target);
  artifact.target = std::move(code.target);
  artifact.kernels = std::move(code.kernels);
  artifact.variables = std::move(code.variables);
}

// The job's units as one.
Unit whole_program(const Job& job, std::string& log) {
  const Unit& first = job.units.at(0);
  if (job.units.size() == 1 && !first.code.starts_with(unfinished) && !Options(job.options).optimises)
    return first;
  Strings inputs;
  for (const Unit& unit : job.units) inputs.push_back(unit.code);
  Strings output = compile_ir("amd-optimise", job, std::move(inputs), log);
  return {first.name, CP_FORMAT_LLVM_IR, clang::without_file_name(std::move(output.at(0)))};
}

void make_code_object(const Job& job, build::Artifact& artifact) {
  Unit whole = whole_program(job, artifact.log);
  llvm::Module module = parse_for(whole, job.target);
  artifact.lowered = std::move(whole.code);
  if (std::ranges::count(job.options, "-O0")) remove_unused_internal_functions(module);
  clang::refuse_marked_code(module, job.target);
  const std::string processor = processor_of(job.target);
  policy::llvm::amdgpu::Lowered lowered;
  if (!job.rules.empty() || policy::llvm::has_markers(module))
    lowered =
        policy::llvm::amdgpu::lower(module, interface_of(module), job.rules, processor, artifact.report);
  const bool traced = lowered.changes.any;
  if (traced) {
    if (artifact.lowered.find("\n!llvm.dbg.cu") != std::string::npos)
      artifact.log += "note: a binary with policies has no debug information\n";
    artifact.lowered = std::move(lowered.text);
    module = std::move(lowered.marked);
  }
  // Until the disassembly has borne the report out, a failure must not leave it standing.
  std::vector<policy::Entry> planned = std::exchange(artifact.report.entries, {});
  require_definitions(module);
  export_static_variables(module);
  const std::set<std::string> initialised = place_variables(module, job.managed);
  Strings output =
      compile_ir(traced ? "amd-generate-traced" : "amd-generate", job, {print(module)}, artifact.log);
  artifact.report.entries = std::move(planned);
  if (traced) policy::llvm::amdgpu::confirm(lowered.sites, output.at(1), processor, artifact.report);
  artifact.binary = std::move(output.at(0));
  reflect(artifact.binary, "the compiler's output", job, artifact);
  for (build::VariableInfo& variable : artifact.variables)
    variable.initialised = initialised.contains(variable.symbol);
}

class Toolchain final : public build::Toolchain {
 public:
  explicit Toolchain(std::string gpu) : gpu_(std::move(gpu)) {}

  uint64_t formats() const override { return bit(CP_FORMAT_SOURCE, CP_FORMAT_LLVM_IR, CP_FORMAT_BINARY); }

  std::string identity() const override {
    // The GPU's modes decide which entry of a bundle is built.
    return rocm().hiprtc.identity() + rocm().comgr.identity() + compile::identity() +
           clang::clang_identity() + gpu_;
  }

  Strings compilers() const override { return {rocm().hiprtc.describe_library("hiprtc", {{6, 3}, {7, 2}})}; }

  policy::Policy supported_policies(const std::string& target) const override {
    return policy::llvm::amdgpu::Family(processor_of(target)).supported();
  }

  build::OptionUses sort_options(const Strings& options, const std::string& target) const override {
    const Options sorted(options);
    for (const std::string& named : sorted.targets) {
      if (!confirms(named, with_modes(target)))
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "an option names the target ", named,
             ", but the build is for ", with_modes(target));
    }
    return {sorted.source_only, sorted.backend};
  }

  Unit translate(const Unit& unit, const std::string& target, std::string& log) const override {
    if (unit.format == CP_FORMAT_SOURCE) return compile_source(unit, target, log);
    parse_for(unit, target);
    return unit;
  }

  build::Contents describe(const Unit& unit, const Job& job) const override {
    if (unit.format != CP_FORMAT_BINARY) {
      require_modes(unit, job, unit.code.starts_with(unfinished));
      return {};
    }
    Binary binary = unbundle(unit.code, unit.name, job.target);
    if (binary.code_object.starts_with("BC\xC0\xDE")) {  // Bitcode, from -fgpu-rdc.
      std::string log;
      Strings text = run_comgr("amd-optimise", job.target, {"-Xclang", "-disable-llvm-passes"},
                               {binary.code_object}, log);
      Unit ir{unit.name, CP_FORMAT_LLVM_IR, cat(unfinished, clang::without_file_name(std::move(text.at(0))))};
      require_modes(ir, job, true);
      return {.ir = std::move(ir)};
    }
    const bool several_modes = binary.loadable != binary.code_object;
    build::Contents contents{.whole_program = true, .code = {.binary = std::move(binary.loadable)}};
    reflect(binary.code_object, unit.name, job, contents.code);
    if (several_modes) contents.code.target = job.target;
    return contents;
  }

  void generate(const Job& job, build::Artifact& artifact) const override { make_code_object(job, artifact); }

  std::vector<policy::Operand> survey(const Job& job) const override {
    std::string log;
    const llvm::Module module = parse_for(whole_program(job, log), job.target);
    return policy::llvm::survey(module, interface_of(module));
  }

  std::string disassemble(const build::Artifact& artifact) const override {
    std::string log;
    return run_comgr("amd-disassemble", artifact.target, {},
                     {unbundle(artifact.binary, "the binary", artifact.target).code_object}, log)
        .at(0);
  }

  bool runs_on(const build::Artifact& built, const std::string& target) const override {
    return amd::runs_on(built.target, with_modes(target));
  }

  bool can_rebuild(const Job& earlier, const std::string& target) const override {
    return amd::runs_on(earlier.target, with_modes(target));
  }

 private:
  const std::string& with_modes(const std::string& target) const { return gpu_.empty() ? target : gpu_; }

  std::string gpu_;
};

}  // namespace

const build::Toolchain& toolchain(const std::string& gpu) {
  // Never destroyed: code may build at exit.
  static auto& mutex = *new std::mutex;
  static auto& instances = *new std::map<std::string, Toolchain>;
  const std::scoped_lock lock(mutex);
  return instances.try_emplace(gpu, gpu).first->second;
}

}  // namespace cp::amd
