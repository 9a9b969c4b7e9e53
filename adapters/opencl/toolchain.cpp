#include "opencl/toolchain.hpp"

#include <algorithm>

#include "build/inputs.hpp"
#include "opencl/program.hpp"
#include "policy/marker.hpp"
#include "policy/spirv/lower.hpp"
#include "support/files.hpp"
#include "targets/clang/driver.hpp"
#include "targets/intel/system_scope.hpp"
#include "targets/spirv/division.hpp"
#include "targets/spirv/front_end.hpp"
#include "targets/spirv/interface.hpp"
#include "targets/spirv/toolchain.hpp"

namespace cp::opencl {
namespace {

constexpr std::string_view no_control = "OpenCL gives no control of this device's caches";

// Without it, Intel's compiler for GPUs may reach an operand through offsets of 32 bits.
constexpr const char* large_operands = "-cl-intel-greater-than-4GB-buffer-required";

// OpenCL takes all options as one string.
std::string as_one_string(const std::vector<std::string>& options) {
  std::vector<std::string> words;
  for (const std::string& option : options) {
    if (option.find_first_of(" \t\n") == std::string::npos) {
      words.push_back(option);
    } else if (option.starts_with("-I") && option.find('"') == std::string::npos) {
      words.push_back(cat("-I \"", option.substr(2), '"'));
    } else {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option '", option,
           "' has a space, at which the driver would split it");
    }
  }
  return join(words, " ");
}

// What the device's compiler must be told about every SPIR-V module.
Strings device_options(cl_device_id device) {
  // The first lets the host ask for the addresses of variables.
  if (is_intel_gpu(device)) return {"-cl-take-global-address", large_operands};
  // Intel's runtime for CPUs would read the module as OpenCL 1.2, whose library has no ordered atomics.
  const std::string version = query_text(api.clGetDeviceInfo, device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.")) return {};
  return {version.starts_with("OpenCL 2.") ? "-cl-std=CL2.0" : "-cl-std=CL3.0"};
}

// Intel's compiler does it in software for the GPUs that do not claim it.
bool can_round_division(cl_device_id device) {
  return is_intel_gpu(device) || (device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
                                  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
}

// For a driver that takes no SPIR-V, OpenCL C is translated to its options, a NUL and its text.
bool is_kept_source(const build::Unit& unit) {
  return unit.format == CP_FORMAT_OPENCL_C && unit.code.find('\0') != std::string::npos;
}

// The offline target. Its binary is the prepared SPIR-V, and a device builds its bundles again from their IR.
class PortableToolchain : public spirv::Toolchain {
 public:
  std::string identity() const override { return spirv::front_end_identity(); }
  Strings compilers() const override { return spirv::front_end_compilers(); }
  policy::Policy supported_policies(const std::string& /*target*/) const override { return {}; }
  // No operand can take a policy.
  std::vector<policy::Operand> survey(const build::Job& /*job*/) const override { return {}; }
  std::string disassemble(const build::Artifact& /*artifact*/) const override {
    fail(CP_RESULT_ERROR_UNAVAILABLE, "OpenCL has no disassembler");
  }

 protected:
  std::string lower(std::string module, const build::Job& job, policy::Report& report) const override {
    if (!job.rules.empty())
      refuse_rules(job, {.kernels = spirv::prepare(module, job.units[0].name, {}).kernels}, no_control,
                   report);
    if (!policy::may_be_marked(module)) return module;
    // Each marked access is refused, or under best_effort becomes an ordinary one.
    spirv::Module code(module, job.units[0].name);
    const policy::spirv::Compiler compiler{.target = job.target, .why_none = std::string(no_control)};
    return policy::spirv::lower(code, {}, compiler, report) ? code.write() : module;
  }

  std::string compile(const std::string& module, const build::Job& /*job*/,
                      std::string& /*log*/) const override {
    return module;
  }

  std::vector<build::KernelInfo> kernels_in(const build::Unit& binary) const override {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, binary.name,
         " is a driver's binary, which only a device of that driver takes");
  }
};

class Toolchain final : public PortableToolchain {
 public:
  Toolchain(Platform& platform, cl_device_id device, bool spirv, std::string intel_target)
      : platform_(platform), device_(device), spirv_(spirv), intel_target_(std::move(intel_target)) {}

  // The target has the driver's version.
  std::string identity() const override {
    return cat(query_text(api.clGetDeviceInfo, device_, CL_DEVICE_VERSION), '\n',
               query_text(api.clGetDeviceInfo, device_, CL_DEVICE_IL_VERSION), '\n',
               join(device_options(device_), " "), can_round_division(device_) ? "\nrounds\n" : "\n",
               spirv::front_end_identity());
  }
  Strings compilers() const override { return spirv_ ? spirv::front_end_compilers() : Strings(); }

  uint64_t formats() const override {
    return spirv_ ? spirv::Toolchain::formats() : bit(CP_FORMAT_OPENCL_C, CP_FORMAT_BINARY);
  }

  build::OptionUses sort_options(const Strings& options, const std::string& target) const override {
    return spirv_ ? spirv::Toolchain::sort_options(options, target) : build::OptionUses{.source = options};
  }

  build::Unit translate(const build::Unit& unit, const std::string& target, std::string& log) const override {
    if (is_kept_source(unit)) return unit;
    if (spirv_ || unit.format != CP_FORMAT_OPENCL_C) return spirv::Toolchain::translate(unit, target, log);
    const Strings options = Strings{"-cl-kernel-arg-info", "-I" + parent_folder(unit.name)} + unit.options;
    return {unit.name, unit.format,
            cat(as_one_string(options), '\0', clang::named_source(unit.name, unit.code))};
  }

  void generate(const build::Job& job, build::Artifact& artifact) const override {
    if (spirv_ && std::ranges::none_of(job.units, is_kept_source))
      return spirv::Toolchain::generate(job, artifact);
    link_sources(job, artifact);
  }

  // Only the binary is for one device and one version of its driver.
  bool can_rebuild(const build::Job& earlier, const std::string& /*target*/) const override {
    return !earlier.units.empty() && std::ranges::all_of(earlier.units, [&](const build::Unit& unit) {
      return is_kept_source(unit) || (spirv_ && spirv::is_portable(unit));
    });
  }

 protected:
  std::string compile(const std::string& module, const build::Job& job, std::string& log) const override {
    require_capabilities(spirv::Module(module, job.units[0].name));
    std::string code = intel::with_system_fences(module, job.units[0].name, intel_target_);
    Strings options = spirv::options_with_exact_division(job) + device_options(device_);
    if (!can_round_division(device_)) {
      std::erase(options, spirv::exact_division_option);
      if (spirv::division_of(job) == spirv::Division::exact) divide_in_double(code, job.units[0].name);
    }
    return binary_of(build_spirv(context(), device_, code, as_one_string(options), log).get(), device_);
  }

  std::vector<build::KernelInfo> kernels_in(const build::Unit& binary) const override {
    return kernels_of(load_binary(context(), device_, binary.code, binary.name).get(), binary.name);
  }

 private:
  cl_context context() const { return platform_.heap()->context(); }

  // A driver's own complaint about these seldom names the cause.
  void require_capabilities(const spirv::Module& module) const {
    const auto needs = [&](spv::Capability capability) {
      return std::ranges::any_of(module.globals, [&](const spirv::Instruction& each) {
        return each.op == spv::OpCapability && each.at(0) == capability;
      });
    };
    if (needs(spv::CapabilityFloat64) &&
        !device_info<cl_device_fp_config>(device_, CL_DEVICE_DOUBLE_FP_CONFIG)) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, module.name,
           " computes in double, which the device lacks. Some functions of float do that, such as __powf and "
           "erfinvf");
    }
    if (needs(spv::CapabilityInt64Atomics) &&
        query_text(api.clGetDeviceInfo, device_, CL_DEVICE_EXTENSIONS).find("cl_khr_int64_base_atomics") ==
            std::string::npos)
      fail(CP_RESULT_ERROR_UNSUPPORTED, module.name,
           " has atomics of 64 bits, as printf does, and the device lacks them");
  }

  void divide_in_double(std::string& module, const std::string& name) const {
    std::optional<std::string> widened = spirv::with_division_in_double(module, name);
    if (!widened) return;
    if (!device_info<cl_device_fp_config>(device_, CL_DEVICE_DOUBLE_FP_CONFIG)) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, name,
           " divides floats or takes their square roots, and the device neither rounds these correctly nor "
           "has double; --prec-div=false --prec-sqrt=false allow approximate results");
    }
    module = std::move(*widened);
  }

  void link_sources(const build::Job& job, build::Artifact& artifact) const {
    if (!job.constants.empty())
      fail(CP_RESULT_ERROR_UNSUPPORTED, job.units[0].name,
           " is not SPIR-V, so it has no specialization constants");
    std::vector<Source> sources;
    for (const build::Unit& unit : job.units) {
      if (!is_kept_source(unit)) {
        fail(CP_RESULT_ERROR_UNSUPPORTED, unit.name,
             " is IR, which cannot be linked with a bundle of a driver that took no SPIR-V");
      }
      // The source is kept with its options, and takes no others.
      for (const std::string& option : sort_options(job.options, job.target).generator) {
        if (std::ranges::count(unit.options, option)) continue;
        fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, " needs IR, and ", unit.name,
             " is from a driver that took no SPIR-V");
      }
      const size_t end = unit.code.find('\0');
      sources.push_back({unit.code.substr(end + 1), unit.code.substr(0, end)});
      if (is_intel_gpu(device_)) sources.back().options += cat(' ', large_operands);
    }
    const Owned<cl_program> program = build_sources(context(), device_, sources, artifact.log);
    artifact.target = job.target;
    artifact.kernels = kernels_of(program.get(), job.units[0].name);
    refuse_rules(job, artifact, no_control, artifact.report);
    artifact.binary = spirv::pack(artifact, binary_of(program.get(), device_));
  }

  Platform& platform_;
  cl_device_id device_;
  bool spirv_;
  std::string intel_target_;
};

}  // namespace

std::unique_ptr<build::Toolchain> make_toolchain(Platform& platform, cl_device_id device, bool spirv,
                                                 std::string intel_target) {
  return std::make_unique<Toolchain>(platform, device, spirv, std::move(intel_target));
}

const build::Toolchain& portable_toolchain() {
  static const auto& instance =
      *new PortableToolchain;  // Never destroyed, like the device that points to it.
  return instance;
}

}  // namespace cp::opencl
