// What goes into a build and what comes out of it. docs/architecture.md follows one from source to launch.
#pragma once

#include <cp/cp.h>

#include "policy/report.hpp"
#include "policy/syntax/rule.hpp"
#include "support/text.hpp"

namespace cp::build {

// One piece of device code: an image's contents, or what they were translated to.
struct Unit {
  struct ParameterNames {
    std::string kernel;
    Strings names;
  };
  std::string name;  // For messages. For source it is also the path that quoted includes start from.
  cp_format_t format = CP_FORMAT_AUTO;
  std::string code;
  std::vector<ParameterNames> parameter_names;  // For formats that lose the source's names.
  Strings options;  // Those that source is compiled with, or that an earlier build gave this code.
};

// The value of a specialization constant.
struct Constant {
  uint32_t id = 0;
  std::string bytes;
};

// A kernel that is asked for by its template's name and arguments.
struct Instance {
  std::string name;    // As the user spells it, perhaps with typedefs.
  std::string symbol;  // What the compiler took that for. Empty in the request itself.
};

// What to build for one target.
struct Job {
  std::string target;
  std::vector<Unit> units;
  Strings options;
  std::vector<policy::Rule> rules;  // Only those that may be for this target.
  Strings managed;                  // Sorted names of variables whose definitions must become external.
  std::vector<Constant> constants;  // Of two with one id, the later holds.
  std::vector<Instance> instances;
};

struct KernelInfo {
  struct Parameter {
    std::string name;      // Empty if the input has none.
    uint32_t offset = 0;   // In the packed arguments.
    uint32_t size = 0;     // Zero for a pointer to shared memory, whose size each launch gives.
    bool pointer = false;  // It points to global memory. Set only where the driver needs to know.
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
  bool initialised = false;  // It is managed, and its definition had a value other than zeros.
};

// What a job gave. A bundle stores these. After a compile alone there is only the target, the log and the
// job.
struct Artifact {
  std::string target;  // The exact one: sm_90a, where the job's was sm_90.
  std::string binary;
  std::string lowered;  // The code after policies; with none, a single IR or PTX unit byte for byte.
  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
  policy::Report report;
  std::string log;
  Job job;  // With its source translated, so that it can be linked again.
};

}  // namespace cp::build
