#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "policy/llvm/x86.hpp"
#include "policy/names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "targets/cpu/architecture.hpp"
#include "targets/cpu/arithmetic.hpp"
#include "targets/cpu/binary.hpp"
#include "targets/cpu/c_library.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/float_mode.hpp"
#include "targets/cpu/retarget.hpp"
#include "targets/cpu/runtime.hpp"
#include "targets/cpu/thread_loops.hpp"

namespace cp::cpu {
namespace {

// Ends the device IR that this toolchain writes. Any other has yet to have its arithmetic defined.
constexpr std::string_view defined_mark = "; Shifts and conversions give NVIDIA's results.\n";

void check_target(const std::string& target) {
  if (target != "host")
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the host adapter builds for 'host', not for '", target, "'");
}

void check_architecture(const Manifest& manifest, const build::Unit& unit) {
  if (!runs_here(manifest.architecture)) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is for ", manifest.architecture, ", and this host is ",
         native_architecture());
  }
}

llvm::Module parse_device_ir(const build::Unit& unit) {
  llvm::Module module = llvm::parse(unit.name, unit.code);
  if (module.triple != device_triple) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is LLVM IR for '", module.triple,
         "'; the host takes the IR that its own builds give, or clang's for CUDA device code");
  }
  if (!unit.code.ends_with(defined_mark)) define_arithmetic(module, SaturatingCalls::are_llvm);
  return module;
}

// A binary or lowered IR is a whole program already.
bool is_linked(const build::Unit& unit) {
  return unit.format == CP_FORMAT_BINARY || starts_with_manifest(unit.code);
}

const build::Unit* linked_unit(const build::Job& job) {
  if (job.units.empty()) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "there is no code to build");
  const auto unit = std::ranges::find_if(job.units, is_linked);
  if (unit == job.units.end()) return nullptr;
  if (job.units.size() > 1) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, unit->name,
         " is a whole host program, which cannot be linked with other images");
  }
  return &*unit;
}

void check_managed(const Manifest& manifest, const build::Job& job) {
  for (const build::VariableInfo& variable : manifest.variables) {
    if (!variable.external && policy::is_listed(job.managed, variable.symbol)) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, job.units[0].name, " was built with its own '", variable.symbol,
           "', which therefore cannot be managed");
    }
  }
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

// For rules that name no kernel of the program.
void pass_over(const std::vector<policy::Rule>& rules, policy::Report& report) {
  for (const policy::Rule& rule : rules) {
    if (!rule.optional) {
      fail(CP_RESULT_ERROR_INVALID_POLICY, rule.source, ": no kernel matches '", rule.kernel, "'");
    }
    report.unmatched.push_back(cat(rule.source, ": ", to_string(rule)));
  }
}

void describe(const Manifest& manifest, build::Artifact& artifact) {
  for (const Manifest::Kernel& kernel : manifest.kernels) artifact.kernels.push_back(kernel.info);
  artifact.variables = manifest.variables;
}

void adopt_binary(const build::Unit& unit, const build::Job& job, build::Artifact& artifact) {
  const Manifest manifest = unpack(unit.code, unit.name).manifest;
  check_architecture(manifest, unit);
  check_managed(manifest, job);
  for (const policy::Rule& rule : job.rules) {
    if (!names_a_kernel(rule, manifest)) continue;
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the policy '", to_string(rule), "' cannot be applied: ", unit.name,
         " is a binary, and has no IR");
  }
  pass_over(job.rules, artifact.report);
  artifact.binary = unit.code;
  describe(manifest, artifact);
}

std::string make_binary(HostCode code, const Clang& clang, Clang::Passes passes) {
  for (const Manifest::Kernel& kernel : code.manifest.kernels) add_entry(code.module, kernel.info);
  const Binary binary{clang.make_library(print(code.module), passes), std::move(code.manifest)};
  std::string library = binary.library;
  bind_imports(library, [&](const std::string& symbol) {
    const auto& variables = binary.manifest.variables;
    if (std::ranges::find(variables, symbol, &build::VariableInfo::symbol) == variables.end() &&
        runtime_function(symbol) == nullptr) {
      fail_undefined(symbol);
    }
    return nullptr;
  });
  return pack(binary);
}

llvm::Module merge_units(const build::Job& job) {
  std::vector<llvm::Module> modules;
  std::ranges::transform(job.units, std::back_inserter(modules), parse_device_ir);
  return merge(std::move(modules));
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

// Host IR is optimised once: a second time could change what its policies were applied to.
class Build {
 public:
  // `lowered` receives the job's IR as one module.
  Build(const build::Job& job, std::string& lowered, std::string& log) : clang_(job.options, log) {
    lowered = job.units[0].code;
    if (const build::Unit* unit = linked_unit(job)) {
      code_ = {llvm::parse(unit->name, unit->code), parse_manifest(unit->code, unit->name)};
      check_architecture(code_.manifest, *unit);
      check_managed(code_.manifest, job);
      clang_.set_architecture(code_.manifest.architecture);
      optimised_ = true;
    } else {
      llvm::Module merged = merge_units(job);
      if (job.units.size() > 1) lowered = cat(print(merged), defined_mark);
      code_ = for_host(std::move(merged), job, clang_);
    }
    name_parameters(code_.manifest, job);
  }

  std::vector<policy::Operand> survey() {
    optimise();
    return policy::llvm::survey(code_.module, interface());
  }

  // Policies come after vectorisation, which their instructions would prevent.
  void apply(const std::vector<policy::Rule>& rules, build::Artifact& artifact) {
    const auto idle = [&](const policy::Rule& rule) {
      return rule.optional && !names_a_kernel(rule, code_.manifest);
    };
    if (std::ranges::all_of(rules, idle) && !policy::llvm::has_markers(code_.module))
      return pass_over(rules, artifact.report);
    optimise();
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

  void finish(build::Artifact& artifact) {
    describe(code_.manifest, artifact);
    artifact.binary =
        make_binary(std::move(code_), clang_, optimised_ ? Clang::Passes::none : Clang::Passes::all);
  }

 private:
  void optimise() {
    if (std::exchange(optimised_, true)) return;
    code_.module = llvm::parse(code_.module.name + ".ll", clang_.optimise(print(code_.module)));
  }

  policy::llvm::Interface interface() const {
    policy::llvm::Interface described{
        {},
        {std::string(fault_symbol), std::string(state_symbol), std::string(print_symbol),
         std::string(schedule_symbol), std::string(exchange_symbol)}};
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

bool is_binary(const build::Job& job) {
  const build::Unit* unit = linked_unit(job);
  return unit != nullptr && unit->format == CP_FORMAT_BINARY;
}

class HostToolchain : public build::Toolchain {
 public:
  // The file that holds this code is part of the compiler.
  std::string identity(const std::string& target) const override {
    check_target(target);
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&toolchain), &self);
    const bool known = self.dli_fname != nullptr && is_file(self.dli_fname);
    return cat(native_architecture(), '\n', known ? file_identity(self.dli_fname) : "", '\n',
               Clang::identity());
  }

  policy::Policy supported_policies(const std::string& target) const override {
    check_target(target);
    return policy::llvm::x86_emitter(x86_level(native_architecture()))->supported();
  }

  build::Unit translate(const build::Unit& unit, const build::Job& job, std::string& log) const override {
    check_target(job.target);
    if (unit.format == CP_FORMAT_SOURCE) {
      return {unit.name, CP_FORMAT_LLVM_IR, cat(Clang(job.options, log).compile_source(unit), defined_mark),
              unit.parameter_names};
    }
    if (unit.format == CP_FORMAT_BINARY) {
      check_architecture(unpack(unit.code, unit.name).manifest, unit);
    } else if (unit.format != CP_FORMAT_LLVM_IR) {
      const char* format = unit.format == CP_FORMAT_PTX     ? "PTX"
                           : unit.format == CP_FORMAT_SPIRV ? "SPIR-V"
                                                            : "this format";
      fail(CP_RESULT_ERROR_UNSUPPORTED, unit.name, ": the host cannot build ", format,
           "; it takes <cp/kernel.h>, CUDA or HIP source, LLVM IR and its own binaries");
    } else if (is_linked(unit)) {
      check_architecture(parse_manifest(unit.code, unit.name), unit);
    } else {
      parse_device_ir(unit);
    }
    return unit;
  }

  void link(const build::Job& job, build::Artifact& artifact) const override {
    check_target(job.target);
    artifact.target = job.target;
    try {
      if (is_binary(job)) return adopt_binary(job.units[0], job, artifact);
      Build build(job, artifact.lowered, artifact.log);
      build.apply(job.rules, artifact);
      build.finish(artifact);
    } catch (const Error& error) {
      if (!artifact.log.ends_with(error.what())) artifact.log += cat(error.what(), '\n');
      throw;
    }
  }

  std::vector<policy::Operand> survey(const build::Job& job) const override {
    check_target(job.target);
    if (is_binary(job)) return {};
    std::string lowered;
    std::string log;
    return Build(job, lowered, log).survey();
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
  static const HostToolchain instance;
  return instance;
}

}  // namespace cp::cpu
