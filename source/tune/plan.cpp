#include "tune/plan.hpp"

#include <algorithm>
#include <span>

#include "support/error.hpp"

namespace cp::tune {
namespace {

constexpr double kDefaultMinGain = 0.01;
constexpr double kWidestTie = 0.003;
constexpr cp_tune_flags_t kKnownFlags =
    CP_TUNE_EXHAUSTIVE | CP_TUNE_REPEATABLE | CP_TUNE_AMONG_NEIGHBOURS | CP_TUNE_COLD | CP_TUNE_SEARCH_ONLY;

std::string quoted_if_needed(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  return std::ranges::all_of(name, plain) ? name : cat('"', name, '"');
}

std::string launch_sizes(const Plan::Kernel& kernel) {
  if (kernel.max_blocks == 0) return "";
  const bool one_size = kernel.min_blocks == kernel.max_blocks;
  return cat(" for ", one_size ? "" : cat(kernel.min_blocks, ".."), kernel.max_blocks, " blocks");
}

}  // namespace

Lines operator+(Lines first, const Lines& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool is_lenient(std::string_view rule) { return lower_case(rule).find("best_effort") != std::string::npos; }

Lines with_best_effort(Lines lines) {
  for (Line& line : lines)
    if (!is_lenient(line.rule)) line.rule += ",best_effort";
  return lines;
}

std::string label(const Lines& lines) {
  Strings words;
  for (const Line& line : lines) words.push_back(line.label);
  return words.empty() ? "(default)" : join(words, " ");
}

std::string rules_of(const Lines& lines, size_t kernel) {
  std::string text;
  for (const Line& line : lines)
    if (line.kernel == kernel) text += cat(line.rule, '\n');
  return text;
}

Plan::Plan(const char* entry_point, uint32_t choice_count, const char* const* given, double least_gain,
           double seconds, cp_tune_flags_t given_flags)
    : entry(entry_point),
      min_gain(least_gain == 0 ? kDefaultMinGain : least_gain),
      max_seconds(seconds),
      flags(given_flags) {
  if (flags & ~kKnownFlags)
    fail(CP_RESULT_ERROR_UNSUPPORTED, entry, ": this version does not know the flags ", hex(flags));
  require(min_gain >= 0 && max_seconds >= 0, "min_gain and max_seconds must be 0 or more");
  require(!(flags & CP_TUNE_EXHAUSTIVE) || max_seconds == 0, "an exhaustive search has no time limit");
  require(
      !(flags & CP_TUNE_COLD) || !(flags & CP_TUNE_AMONG_NEIGHBOURS),
      "CP_TUNE_COLD is for a kernel that is timed alone; among its neighbours it has the cache they leave");
  require(!choice_count || given, "`choices` is NULL");
  for (const char* choice : std::span(given, choice_count)) {
    require(choice, "a choice is NULL");
    choices.emplace_back(choice);
  }
}

Plan::Plan(const cp_tune_work_t& work)
    : Plan("cpTuneWork", work.choice_count, work.choices, work.min_gain, work.max_seconds, work.flags) {
  if (work.next) fail(CP_RESULT_ERROR_UNSUPPORTED, "cpTuneWork: this version knows no extension");
  require(work.device, "the device is NULL");
  require(work.kernel_count && work.kernels, "there is no kernel");
  require(work.load && work.time, "it needs both a load and a time callback");
  device = work.device;
  for (const cp_tune_kernel_t& given : std::span(work.kernels, work.kernel_count)) {
    require(given.name && *given.name, "a kernel has no name");
    require(given.program || given.found, "a kernel has neither a program nor rules to prove");
    require(given.share >= 0 && given.share <= 1, "a kernel's share must be from 0 to 1");
    require(given.min_blocks <= given.max_blocks, "a kernel's min_blocks exceeds its max_blocks");
    Kernel kernel{.name = given.name,
                  .label = given.name,
                  .share = given.share,
                  .min_blocks = given.min_blocks,
                  .max_blocks = given.max_blocks};
    if (given.found) {
      kernel.found = given.found;
    } else {
      kernel.program = retained<Program>(given.program, cpProgramRetain);
      const char* symbol = given.symbol ? given.symbol : given.name;
      kernel.symbol = kernel.program.describe_kernel(device, symbol).symbol;
    }
    kernels.push_back(std::move(kernel));
  }
}

void Plan::require(bool condition, const char* message) const {
  if (!condition) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, entry, ": ", message);
}

Line Plan::line(size_t kernel, const std::string& rule, const std::string& label) const {
  return {kernel, rule, kernels.size() > 1 ? cat(kernels[kernel].label, ':', label) : label};
}

std::string Plan::text(const Lines& lines, bool limited, std::string_view prefix) const {
  std::string text;
  for (const Line& line : lines) {
    const Kernel& kernel = kernels[line.kernel];
    text +=
        cat(prefix, quoted_if_needed(kernel.name), ':', line.rule, limited ? launch_sizes(kernel) : "", '\n');
  }
  return text;
}

double Plan::tie() const { return std::min(kWidestTie, min_gain / 3); }

}  // namespace cp::tune
