// What a folder of source/targets provides: it translates, describes a binary and generates code. It needs no
// driver and no device, and it decides nothing about which inputs and options go together: inputs.hpp does.
#pragma once

#include <optional>

#include "build/job.hpp"
#include "support/error.hpp"

namespace cp::build {

// Build options, by the step that uses them. One that is in no list only confirms the target.
struct OptionUses {
  Strings source;     // These change only how source is compiled.
  Strings generator;  // These change how IR becomes machine code.
  Strings inexact;    // Those of the generator's that permit inexact arithmetic, in all that is linked.
};

// What a translated unit holds. The defaults describe ordinary IR.
struct Contents {
  bool whole_program = false;  // It is already linked.
  Artifact code;               // Its target, kernels and variables, and its machine code if it has any.
  std::optional<Unit> ir;      // IR that is packed with machine code, as PTX is in a fatbin.
};

// A container, such as a fatbin, is sound but has code only for other targets.
struct NothingForTarget : Error {
  explicit NothingForTarget(std::string_view start, const auto&... rest)
      : Error(CP_RESULT_ERROR_INVALID_IMAGE, cat(start, rest...)) {}
};

// Any thread may call any of these. They fail with cp::Error, whose message holds the compiler's complaint.
class Toolchain {
 public:
  virtual ~Toolchain() = default;

  // The bit() of each cp_format_t that an image may have, apart from the bundle.
  virtual uint64_t formats() const = 0;
  // The operand policies that the target honours.
  virtual policy::Policy supported_policies(const std::string& target) const = 0;
  // The targets that a build for `target` may turn out to have, such as sm_90 and sm_90a.
  virtual Strings exact_targets(const std::string& target) const { return {target}; }
  // Everything beside the job and the adapter that can change the output, for the cache key: the compilers
  // and the processor. It loads and runs no compiler.
  virtual std::string identity() const = 0;
  // A describe_software() line for each compiler that it uses. This may run them.
  virtual Strings compilers() const = 0;
  // Where its compiler finds installed headers with no option.
  virtual Strings system_includes() const { return {"/usr/local/include", "/usr/include"}; }
  virtual OptionUses sort_options(const Strings& options, const std::string& target) const = 0;

  // Compiles source to linkable IR, with the unit's own options. IR is checked and returned. Adds to `log`.
  virtual Unit translate(const Unit& unit, const std::string& target, std::string& log) const = 0;
  // Fails with INVALID_IMAGE if the unit is machine code that does not run on the job's target.
  virtual Contents describe(const Unit& unit, const Job& job) const = 0;
  // Applies the rules to the job's IR, links it with any relocatable machine code, and makes the binary.
  // Variables that no unit defines stay external. The log and the report are filled even when this fails.
  virtual void generate(const Job& job, Artifact& artifact) const = 0;

  // What a policy can name in the job's IR.
  virtual std::vector<policy::Operand> survey(const Job& job) const = 0;
  virtual std::string disassemble(const Artifact& artifact) const = 0;

  // Whether the binary of a bundle's artifact runs on a device whose target is `target`.
  virtual bool runs_on(const Artifact& built, const std::string& target) const = 0;
  // Whether a bundle's job can be built again for `target`, where its binary does not run.
  virtual bool can_rebuild(const Job& earlier, const std::string& target) const {
    return earlier.target == target;
  }
};

}  // namespace cp::build
