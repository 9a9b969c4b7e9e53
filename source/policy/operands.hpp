// Between the paths that users write and the origins that analysis finds.
#pragma once

#include <map>
#include <optional>

#include "policy/flow/origins.hpp"
#include "policy/plan.hpp"

namespace cp::policy {

// The path to a nameable origin, by position.
Path path_of(const flow::Program& program, const flow::Analysis& analysis, flow::OriginId origin);

// The same path by the parameter's name, if it has one.
std::optional<Path> by_name(const flow::Function& kernel, Path path);

// The counts of one kernel's operands; their names are left empty.
std::map<Path, Operand> survey_kernel(const flow::Program& program, const flow::Analysis& analysis,
                                      Census& census);

// A rule's path, resolved for one kernel.
class Pattern {
 public:
  enum class Match { no, perhaps, yes };

  // Empty if the kernel has no such parameter. `variables` are those that the path's name stands for, sorted.
  static std::optional<Pattern> resolve(const Path& path, const flow::Function& kernel,
                                        const std::vector<uint32_t>& variables);

  // `perhaps`: the origin is some entry of a table, and the pattern names one entry.
  Match match(const flow::Analysis& analysis, flow::OriginId origin) const;
  // Whether the pattern may name the origin, or something that can be loaded from it.
  bool passes_through(const flow::Analysis& analysis, flow::OriginId origin) const;
  // Higher for a pattern that gives more offsets.
  size_t specificity() const;
  bool same_as(const Pattern& other) const;

 private:
  Match match_prefix(const flow::Analysis& analysis, flow::OriginId origin) const;

  uint32_t parameter_ = 0;
  const std::vector<uint32_t>* variables_ = nullptr;
  std::vector<std::optional<uint64_t>> loads_;  // The offset of each load on the way; none for any.
};

}  // namespace cp::policy
