// The host's toolchain: from source or IR to a shared library with a manifest.
#include <algorithm>
#include <utility>

#include "build/inputs.hpp"
#include "ir/llvm/metadata.hpp"
#include "policy/llvm/x86.hpp"
#include "policy/syntax/names.hpp"
#include "support/api/features.hpp"
#include "support/error.hpp"
#include "targets/clang/arithmetic.hpp"
#include "targets/clang/driver.hpp"
#include "targets/cpu/architecture.hpp"
#include "targets/cpu/binary.hpp"
#include "targets/cpu/c_library.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/debug_lines.hpp"
#include "targets/cpu/debug_outline.hpp"
#include "targets/cpu/float_mode.hpp"
#include "targets/cpu/front_end.hpp"
#include "targets/cpu/retarget.hpp"
#include "targets/cpu/runtime.hpp"
#include "targets/cpu/sanitizer.hpp"
#include "targets/cpu/thread_loops.hpp"
#include "targets/cpu/vectoriser_guards.hpp"

namespace cp::cpu {
namespace {

// Ends the device IR that this toolchain writes. Any other has yet to have its arithmetic defined.
constexpr std::string_view defined_mark = "; Shifts and conversions give NVIDIA's results.\n";

llvm::Module parse_device_ir(const build::Unit& unit) {
  llvm::Module module = llvm::parse(unit.name, unit.code);
  if (module.triple != device_triple) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is LLVM IR for '", module.triple,
         "'; the host takes the IR that its own builds give, or clang's for CUDA device code");
  }
  if (!unit.code.ends_with(defined_mark)) clang::define_arithmetic(module, clang::SaturatingCalls::are_llvm);
  return module;
}

void name_parameters(Manifest& manifest, const build::Job& job) {
  for (const build::Unit& unit : job.units) {
    for (const auto& [symbol, names] : unit.parameter_names) {
      for (Manifest::Kernel& kernel : manifest.kernels) {
        auto& parameters = kernel.info.parameters;
        if (kernel.info.symbol != symbol) continue;
        for (size_t i = 0; i < std::min(names.size(), parameters.size()); ++i) parameters[i].name = names[i];
      }
    }
  }
}

bool names_a_kernel(const policy::Rule& rule, const Manifest& manifest) {
  return std::ranges::any_of(
      manifest.kernels, [&](const auto& kernel) { return policy::matches(rule.kernel, kernel.info.symbol); });
}

void reflect(const Manifest& manifest, build::Artifact& artifact) {
  for (const Manifest::Kernel& kernel : manifest.kernels) artifact.kernels.push_back(kernel.info);
  artifact.variables = manifest.variables;
}

std::string make_binary(HostCode code, const Clang& clang, Clang::Passes passes) {
  for (const Manifest::Kernel& kernel : code.manifest.kernels) add_entry(code.module, kernel.info);
  complete_debug_information(code.module);
  std::string ir = clang.debug().sanitize ? clang.instrument(code.module) : print(code.module);
  if (clang.debug().variables && has_debug_information(code.module))
    ir += outline_section(clang.to_bitcode(print(outline_of(std::move(code.module)))));
  const Binary binary{clang.make_library(ir, passes), std::move(code.manifest)};
  std::string library = binary.library;
  bind_imports(library, [&](const std::string& symbol) {
    const auto& variables = binary.manifest.variables;
    if (std::ranges::find(variables, symbol, &build::VariableInfo::symbol) == variables.end() &&
        !is_sanitizer_symbol(symbol) && runtime_function(symbol) == nullptr) {
      fail_undefined(symbol);
    }
    return nullptr;
  });
  return pack(binary);
}

llvm::Module merge_units(const build::Job& job) {
  std::vector<llvm::Module> modules;
  std::ranges::transform(job.units, std::back_inserter(modules), parse_device_ir);
  // Host code that was compiled with the same -cuid registers its static kernels and variables by those
  // names.
  const auto is_cuid = [](const std::string& option) { return option.starts_with("-cuid="); };
  return merge(std::move(modules), std::ranges::any_of(job.options, is_cuid));
}

HostCode for_host(llvm::Module merged, const build::Job& job, const Clang& clang) {
  check_library_calls(merged);
  const std::set<std::string> flushing = arrange_flushing(merged);
  std::map<std::string, uint32_t> bounds;
  for (const llvm::Function& function : merged.functions) {
    if (const auto bound = launch_bound(function))
      bounds[llvm::symbol_of(function.name)] = std::min<uint64_t>(*bound, max_block_threads);
  }
  HostCode code = retarget(std::move(merged), job.managed, clang);
  for (Manifest::Kernel& kernel : code.manifest.kernels) {
    kernel.flushes = flushing.contains(kernel.info.symbol);
    kernel.launch_bound = bounds[kernel.info.symbol];
  }
  return code;
}

// A job's IR on its way to machine code. Host IR is optimised once: a second time could change what its
// policies were applied to.
class Generator {
 public:
  // `lowered` receives the job's IR as one module.
  Generator(const build::Job& job, std::string& lowered, std::string& log) : clang_(job.options, log) {
    lowered = job.units[0].code;
    if (const build::Unit& unit = job.units[0]; starts_with_manifest(unit.code)) {
      code_ = {llvm::parse(unit.name, unit.code), parse_manifest(unit.code, unit.name)};
      clang_.keep_architecture(code_.manifest.architecture, unit.name);
      if (clang_.debug().sanitize && !has_fibers()) {
        fail(CP_RESULT_ERROR_UNSUPPORTED, unit.name,
             " is already lowered, so -fsanitize=address cannot check it");
      }
      optimised_ = true;
    } else {
      llvm::Module merged = merge_units(job);
      if (job.units.size() > 1) lowered = cat(print(merged), defined_mark);
      code_ = for_host(std::move(merged), job, clang_);
    }
    name_parameters(code_.manifest, job);
  }

  std::vector<policy::Operand> survey() {
    if (has_fibers()) return {};
    optimise();
    return policy::llvm::survey(code_.module, interface());
  }

  // Policies come after vectorisation, which their instructions would prevent.
  void apply(const build::Job& job, build::Artifact& artifact) {
    if (has_fibers()) {
      build::Artifact kernels{.target = job.target};
      reflect(code_.manifest, kernels);
      refuse_rules(job, kernels, why_no_policies, artifact.report);
      if (policy::llvm::has_markers(code_.module)) lower({}, artifact);
      return;
    }
    const auto idle = [&](const policy::Rule& rule) {
      return rule.optional && !names_a_kernel(rule, code_.manifest);
    };
    if (std::ranges::all_of(job.rules, idle) && !policy::llvm::has_markers(code_.module))
      return refuse_rules(job, {}, "", artifact.report);
    optimise();
    lower(job.rules, artifact);
  }

  void finish(build::Artifact& artifact) {
    reflect(code_.manifest, artifact);
    artifact.binary =
        make_binary(std::move(code_), clang_, optimised_ ? Clang::Passes::none : Clang::Passes::all);
  }

 private:
  static constexpr std::string_view why_no_policies =
      "policies are for optimised code, and this build has -G, -fsanitize=address, or -g without -O1 or more";

  bool has_fibers() const { return std::ranges::any_of(code_.manifest.kernels, &Manifest::Kernel::fibers); }

  void lower(const std::vector<policy::Rule>& rules, build::Artifact& artifact) {
    const auto emitter = policy::llvm::x86_emitter(x86_level(code_.manifest.architecture));
    const policy::llvm::Changes changes =
        policy::llvm::lower(code_.module, interface(), rules, *emitter, artifact.report);
    auto& kernels = code_.manifest.kernels;
    for (const auto& [variant, original] : changes.variants) {
      Manifest::Kernel kernel =
          *std::ranges::find(kernels, original, [](const auto& each) { return each.info.symbol; });
      kernel.info.symbol = variant;
      kernels.push_back(std::move(kernel));
    }
    if (changes.any) artifact.lowered = to_string(code_.manifest) + print(code_.module);
  }

  void optimise() {
    if (std::exchange(optimised_, true)) return;
    complete_debug_information(code_.module);
    code_.module = llvm::parse(code_.module.name + ".ll", clang_.optimise(print(code_.module)));
    remove_guards(code_.module);
  }

  policy::llvm::Interface interface() const {
    policy::llvm::Interface described{
        {},
        {std::string(fault_symbol), std::string(state_symbol), std::string(print_symbol),
         std::string(schedule_symbol), std::string(exchange_symbol), std::string(pause_symbol),
         std::string(descend_symbol)}};
    for (const Manifest::Kernel& kernel : code_.manifest.kernels) {
      auto& names = described.kernels[kernel.info.symbol];
      for (const auto& parameter : kernel.info.parameters) names.push_back(parameter.name);
    }
    return described;
  }

  Clang clang_;
  HostCode code_;
  bool optimised_ = false;
};

class Toolchain final : public build::Toolchain {
 public:
  uint64_t formats() const override { return bit(CP_FORMAT_SOURCE, CP_FORMAT_LLVM_IR, CP_FORMAT_BINARY); }

  std::string identity() const override { return cat(native_architecture(), '\n', clang::clang_identity()); }
  Strings compilers() const override { return {clang::describe_clang()}; }

  policy::Policy supported_policies(const std::string& /*target*/) const override {
    return policy::llvm::x86_emitter(x86_level(native_architecture()))->supported();
  }

  build::OptionUses sort_options(const Strings& options, const std::string& /*target*/) const override {
    std::string log;
    return Clang(options, log).uses();
  }

  build::Unit translate(const build::Unit& unit, const std::string& /*target*/,
                        std::string& log) const override {
    if (unit.format == CP_FORMAT_SOURCE) {
      return {unit.name, CP_FORMAT_LLVM_IR, cat(Clang(unit.options, log).compile_source(unit), defined_mark),
              unit.parameter_names};
    }
    if (!starts_with_manifest(unit.code)) parse_device_ir(unit);
    return unit;
  }

  // Lowered IR begins with a manifest and is a whole program, as a binary is.
  build::Contents describe(const build::Unit& unit, const build::Job& job) const override {
    const bool binary = unit.format == CP_FORMAT_BINARY;
    if (!binary && !starts_with_manifest(unit.code)) return {};
    const Manifest manifest =
        binary ? unpack(unit.code, unit.name).manifest : parse_manifest(unit.code, unit.name);
    if (!runs_here(manifest.architecture)) {
      fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is for ", manifest.architecture, ", and this host is ",
           native_architecture());
    }
    build::Contents contents{.whole_program = true,
                             .code = {.target = job.target, .binary = binary ? unit.code : ""}};
    reflect(manifest, contents.code);
    return contents;
  }

  void generate(const build::Job& job, build::Artifact& artifact) const override {
    artifact.target = job.target;
    Generator generator(job, artifact.lowered, artifact.log);
    generator.apply(job, artifact);
    generator.finish(artifact);
  }

  std::vector<policy::Operand> survey(const build::Job& job) const override {
    std::string lowered;
    std::string log;
    return Generator(job, lowered, log).survey();
  }

  std::string disassemble(const build::Artifact& artifact) const override {
    return disassemble_library(unpack(artifact.binary, "the binary").library);
  }

  bool runs_on(const build::Artifact& built, const std::string& target) const override {
    return built.target == "host" && target == "host" &&
           runs_here(unpack(built.binary, "the binary").manifest.architecture);
  }
};

}  // namespace

const build::Toolchain& toolchain() {
  static const Toolchain& instance = *new Toolchain;  // Never destroyed: code may build at exit.
  return instance;
}

}  // namespace cp::cpu
