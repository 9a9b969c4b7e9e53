// What is to be tuned, whichever entry point asked, and how its policies are written.
#pragma once

#include <cp/tune.h>

#include <cp/cp.hpp>
#include <optional>

#include "support/text.hpp"

namespace cp::tune {

// One policy on one operand.
struct Line {
  size_t kernel;      // Among the plan's.
  std::string rule;   // "1=stream".
  std::string label;  // For people: "w=stream".
  bool operator==(const Line&) const = default;
};

// The policies of the whole work. With none it is plain.
using Lines = std::vector<Line>;

Lines operator+(Lines first, const Lines& second);
// Whether the rule has best_effort, so that no build refuses it.
bool is_lenient(std::string_view rule);
Lines with_best_effort(Lines lines);
// For people: "w=stream y=stream".
std::string label(const Lines& lines);
// One kernel's, as cp_tune_code_t has them.
std::string rules_of(const Lines& lines, size_t kernel);

struct Plan {
  struct Kernel {
    std::string name;   // In policy lines.
    std::string label;  // For people.
    std::string symbol;
    Program program;  // Tells the operands.
    std::optional<std::string> found;
    double share = 0;
    uint64_t min_blocks = 0;
    uint64_t max_blocks = 0;
  };

  // Takes what both descriptors have. Fails with INVALID_ARGUMENT or UNSUPPORTED.
  Plan(const char* entry, uint32_t choice_count, const char* const* choices, double min_gain,
       double max_seconds, cp_tune_flags_t flags);
  explicit Plan(const cp_tune_work_t& work);

  // Fails with INVALID_ARGUMENT, in the entry point's name.
  void require(bool condition, const char* message) const;
  Line line(size_t kernel, const std::string& rule, const std::string& label) const;
  // As a build takes them, each after `prefix`. With `limited`, they name the launch sizes that were tuned.
  std::string text(const Lines& lines, bool limited, std::string_view prefix = "") const;
  // Gains below this count as none.
  double tie() const;

  const char* entry;  // "cpTune".
  Device device;
  std::vector<Kernel> kernels;
  bool together = false;  // Search all kernels' operands at once, and not one kernel after another.
  Strings choices;
  double min_gain;
  double max_seconds;  // 0 for the default.
  cp_tune_flags_t flags;
};

// Another reference to the caller's handle.
template <class Wrapper, class Handle>
Wrapper retained(Handle handle, cp_result_t (*retain)(Handle)) {
  check(retain(handle));
  return Wrapper(handle);
}

}  // namespace cp::tune
