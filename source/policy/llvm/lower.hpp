// Policies on LLVM IR. This finds the accesses and edits the module; an Emitter chooses their new form.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "policy/llvm/access.hpp"
#include "policy/plan.hpp"

namespace cp::policy::llvm {

// What the IR does not say about a module.
struct Interface {
  // Each kernel's symbol and the names of its operands, empty where unknown. Any further parameters of its
  // function point at memory that is no operand.
  std::map<std::string, std::vector<std::string>, std::less<>> kernels;
  // Undefined functions of the runtime: they keep no pointer, and their accesses are not the kernel's.
  std::set<std::string, std::less<>> runtime;
};

// The lines that take an instruction's place. They may start blocks; the last must be left open.
class Replacement {
 public:
  explicit Replacement(size_t& names) : names_(names) {}

  void add(const std::string& line) { lines.push_back(line); }
  // Adds an instruction and returns its result.
  std::string value(const std::string& instruction);
  // A new label, and the start of its block.
  std::string label();
  void start(const std::string& label) { add(label.substr(1) + ':'); }
  // Stack space, which is allocated once for the function.
  std::string temporary(const std::string& type);

  std::vector<std::string> lines;
  std::string allocations;

 private:
  size_t& names_;
};

class Emitter {
 public:
  virtual ~Emitter() = default;

  // As in policy::Target.
  virtual std::string_view name() const = 0;
  virtual Policy supported() const = 0;
  virtual std::string why_unsupported(cp_access_flags_t flags) const = 0;
  virtual Rewrite rewrite(const Module& module, const Access& access, cp_access_kind_t kind,
                          cp_access_flags_t flags) const = 0;

  // Writes the access with the flags that `rewrite` said it would apply. A copy may have them on both sides.
  virtual void emit(const Module& module, const Access& access, Policy applied, Replacement& code) const = 0;

  // Adds what the emitted code needs elsewhere, such as declarations and fences. `kernels` are function
  // names.
  virtual void finish(Module& module, const std::vector<std::string>& kernels) const = 0;
};

struct Changes {
  bool any = false;
  std::vector<std::pair<std::string, std::string>> variants;  // Each new kernel's symbol, and its original's.
};

// Whether the source gives accesses policies of their own, so that it must be lowered even with no rule.
bool has_markers(const Module& module);

// Applies the rules to a whole program. The report is filled even when this fails, as policy::plan does.
Changes lower(Module& module, const Interface& interface, const std::vector<Rule>& rules,
              const Emitter& emitter, Report& report);

std::vector<Operand> survey(const Module& module, const Interface& interface);

}  // namespace cp::policy::llvm
