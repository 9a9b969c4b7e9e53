// The toolchain of drivers that take SPIR-V. An adapter derives it and adds its driver's compiler.
//
//   source, OpenCL C --translate--> LLVM IR --+
//                                    SPIR-V --+--link_units--> lower --> prepare --> compile --> pack
//
// link_units (front_end.hpp) gives one specialised module, in which external variables and dynamic shared
// memory are still imports. Policies apply to that, and it is Artifact::lowered. prepare (interface.hpp) then
// gives what a driver can build alone; that header says how to launch its kernels and bind its variables.
#pragma once

#include "build/toolchain.hpp"

namespace cp::spirv {

class Toolchain : public build::Toolchain {
 public:
  build::Unit translate(const build::Unit& unit, const build::Job& job, std::string& log) const override;
  void link(const build::Job& job, build::Artifact& artifact) const override;
  bool runs_on(const build::Artifact& built, const std::string& target) const override;

 protected:
  // Applies job.rules to a module. With none that apply, it returns the same bytes.
  virtual std::string lower(std::string module, const build::Job& job, policy::Report& report) const = 0;

  // The driver's own binary for a prepared module; see driver_options(). Adds to `log`.
  virtual std::string compile(const std::string& module, const build::Job& job, std::string& log) const = 0;

  // The kernels of a driver's binary that libcp did not make. Fails with INVALID_IMAGE if it is none.
  virtual std::vector<build::KernelInfo> describe(const build::Unit& binary, const build::Job& job) const = 0;
};

// Whether the job is a binary, which has no code to survey.
bool is_binary(const build::Job& job);

// Artifact::binary is the driver's own binary together with the target, the kernels and the variables.
std::string pack(const build::Artifact& described, std::string native);
std::string native_binary(const build::Artifact& artifact);

// For rules that cannot be applied because of `cause`. Those that name one of the kernels fail with
// UNSUPPORTED; the others are an error, or unmatched if they are optional.
void refuse_rules(const std::vector<policy::Rule>& rules, const std::vector<build::KernelInfo>& kernels,
                  std::string_view cause, policy::Report& report);

}  // namespace cp::spirv
