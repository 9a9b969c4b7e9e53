// What an adapter provides to turn images into a binary. It needs no driver and no device.
#pragma once

#include <cp/cp.h>

#include <string>
#include <vector>

#include "policy/report.hpp"
#include "policy/syntax/rule.hpp"

namespace cp::build {

// One piece of device code.
struct Unit {
  struct ParameterNames {
    std::string kernel;
    std::vector<std::string> names;
  };
  std::string name;  // For messages. For source it is also the path that quoted includes start from.
  cp_format_t format = CP_FORMAT_AUTO;
  std::string code;
  std::vector<ParameterNames> parameter_names;  // For formats that lose the source's names.
};

// The value of a specialization constant.
struct Constant {
  uint32_t id = 0;
  std::string bytes;
};

struct Job {
  std::string target;
  std::vector<Unit> units;
  std::vector<std::string> options;
  std::vector<policy::Rule> rules;   // Only those for this target.
  std::vector<std::string> managed;  // Sorted names of variables whose definitions must become external.
  size_t inherited_options = 0;      // So many leading options came with units that were translated earlier.
  std::vector<Constant> constants;   // Of two with one id, the later holds.
};

struct KernelInfo {
  struct Parameter {
    std::string name;      // Empty if the input has none.
    uint32_t offset = 0;   // In the packed arguments.
    uint32_t size = 0;     // Zero for a pointer to shared memory, whose size each launch gives.
    bool pointer = false;  // To global memory. Only toolchains whose drivers ask set it.
  };
  std::string symbol;  // A variant's is policy::variant_symbol().
  std::vector<Parameter> parameters;
  bool shared_parameter = false;  // Dynamic shared memory arrives as one more parameter, after these.
};

struct VariableInfo {
  std::string symbol;
  uint64_t size = 0;  // Zero if it is external and its declaration gives none.
  bool constant = false;
  bool external = false;     // The binary holds no storage: its address is given at load.
  bool initialised = false;  // One of Job::managed, whose definition had a value other than zeros.
};

struct Artifact {
  std::string target;  // The exact one: sm_90a, where the job's was sm_90.
  std::string binary;
  std::string lowered;  // The code after policies; with none, a single IR or PTX unit byte for byte.
  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
  policy::Report report;
  std::string log;
};

// Any thread may call any of these. They fail with cp::Error, whose message holds the compiler's complaint.
class Toolchain {
 public:
  virtual ~Toolchain() = default;

  // Everything beside the job that can change the output, for the cache key: compilers, built-in headers,
  // the processor. It loads and runs no compiler.
  virtual std::string identity(const std::string& target) const = 0;

  // The operand policies that the target honours.
  virtual policy::Policy supported_policies(const std::string& target) const = 0;

  // Source to linkable IR; other formats are checked against the target and returned. Adds to `log`.
  virtual Unit translate(const Unit& unit, const Job& job, std::string& log) const = 0;

  // Applies the rules to the job's translated units and links them. Variables that no unit defines stay
  // external. The log and the report are filled even when this fails.
  virtual void link(const Job& job, Artifact& artifact) const = 0;

  // What a policy can name in the job's translated units.
  virtual std::vector<policy::Operand> survey(const Job& job) const = 0;

  virtual std::string disassemble(const Artifact& artifact) const = 0;

  // Whether a bundle's binary, built for `built`, runs on a device whose target is `target`.
  virtual bool runs_on(const Artifact& built, const std::string& target) const = 0;

  // Whether a bundle's job can be built again for `target`, where its binary does not run.
  virtual bool can_rebuild(const Job& earlier, const std::string& target) const {
    return earlier.target == target;
  }
};

}  // namespace cp::build
