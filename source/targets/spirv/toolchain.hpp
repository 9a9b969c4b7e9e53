// The toolchain of drivers that take SPIR-V. targets/intel and the opencl adapter each derive it and add a
// compiler.
//
//   source, OpenCL C --translate--> LLVM IR --+
//                                    SPIR-V --+--link_units--> lower --> prepare --> compile --> pack
//
// link_units (front_end.hpp) gives one specialised module, in which external variables and dynamic shared
// memory are still imports. Policies apply to that, and it is Artifact::lowered. prepare (interface.hpp) then
// gives what a driver can build alone; that header says how to launch its kernels and bind its variables.
#pragma once

#include "build/toolchain.hpp"
#include "targets/spirv/interface.hpp"

namespace cp::spirv {

class Toolchain : public build::Toolchain {
 public:
  uint64_t formats() const override;
  build::OptionUses sort_options(const Strings& options, const std::string& target) const override;
  build::Unit translate(const build::Unit& unit, const std::string& target, std::string& log) const override;
  build::Contents describe(const build::Unit& unit, const build::Job& job) const override;
  void generate(const build::Job& job, build::Artifact& artifact) const override;
  bool runs_on(const build::Artifact& built, const std::string& target) const override;

 protected:
  // Applies job.rules to a module. With none that apply, it returns the same bytes.
  virtual std::string lower(std::string module, const build::Job& job, policy::Report& report) const = 0;

  // The driver's own binary for a prepared module; see driver_options(). Adds to `log`.
  virtual std::string compile(const std::string& module, const build::Job& job, std::string& log) const = 0;

  // The kernels of a driver's binary that libcp did not make. Fails with INVALID_IMAGE if it is none.
  virtual std::vector<build::KernelInfo> kernels_in(const build::Unit& binary) const = 0;
};

// driver_options(), for a compiler that can round division correctly. It is told to, unless the job allows
// less.
Strings options_with_exact_division(const build::Job& job);

// Artifact::binary is the driver's own binary together with the target, the kernels, the variables and the
// needs.
std::string pack(const build::Artifact& described, std::string native, const Needs& needs = {});
std::string native_binary(const build::Artifact& artifact);
Needs needs_of(const build::Artifact& artifact);

// The offline target whose bundles any device that takes SPIR-V builds again.
inline constexpr std::string_view portable_target = "opencl";

}  // namespace cp::spirv
