#include "tools/program/deployment.hpp"

#include <algorithm>

#include "policy/syntax/names.hpp"
#include "support/limits.hpp"
#include "tools/program/own_code.hpp"
#include "tools/status.hpp"

namespace cp::tools {
namespace {

using namespace preload;

// With 0, whether it is for any of NVIDIA's GPUs.
bool is_for(const policy::Rule& rule, uint32_t architecture) {
  const std::string target = cat("sm_", architecture);
  if (architecture == 0) return rule.target.empty() || rule.target.starts_with("sm_");
  return is_one_of(rule.target, {"", target, target + 'a', target + 'f'});
}

}  // namespace

Deployment::Deployment(const Strings& policies, const Strings& files) {
  for (const std::string& path : files) {
    const File& file = files_.emplace_back(File{path, read_file(path, policy_limit)});
    if (file.text.find('\0') != std::string::npos)
      fail(CP_RESULT_ERROR_INVALID_POLICY, path, " is not UTF-8 text: it has NUL bytes, as UTF-16 does");
    for (policy::Rule& rule : policy::parse_rules(file.text, path)) lines_.push_back({std::move(rule)});
  }
  // A pattern meets images that it is not meant for, so it is passed over as a file's line is.
  File patterns{"--policy", ""};
  for (const std::string& text : policies) {
    for (policy::Rule& rule : policy::parse_rules(text, patterns.name)) {
      const bool exact = rule.kernel.find_first_of("*?") == std::string::npos;
      if (!exact) patterns.text += to_string(rule) + '\n';
      rule.source = patterns.name;
      lines_.push_back({std::move(rule), exact});
    }
  }
  if (!patterns.text.empty()) files_.push_back(std::move(patterns));
}

bool Deployment::work_ahead() {
  if (lines_.empty()) return false;
  if (!expected_) {
    std::set<uint32_t> named;
    for (const Line& line : lines_)
      if (line.rule.target.starts_with("sm_")) named.insert(std::strtoul(&line.rule.target[3], nullptr, 10));
    load_adapter();
    expected_ = likely_loads(program_, named);
    return true;
  }
  if (expected_->empty()) return false;
  build_ahead(expected_->front());
  expected_->pop_front();
  return true;
}

void Deployment::build_ahead(const LoadRequest& request) try {
  ShownImage* const image = images_.guess(request);
  if (!image) return;
  const std::vector<Line*> naming = lines_naming(*image);
  if (!naming.empty()) image->built_ahead = build(*image, naming, CP_BUILD_CACHE_ONLY);
} catch (const std::exception&) {
  return;  // If the program does load it, it is built then, or its fault is reported.
}

LoadRequest::Reply Deployment::load(const LoadRequest& request) {
  if (lines_.empty()) return {};
  if (request.architecture) architectures_.insert(request.architecture);
  const ShownImage& image = images_.add(request);
  if (!outcomes_.contains(image.number)) outcomes_.emplace(image.number, apply(image));
  return image.reply(outcomes_[image.number].built);
}

std::vector<Deployment::Line*> Deployment::lines_naming(const ShownImage& image) {
  if (!image.obstacle.empty()) return {};
  std::vector<policy::Name> names;
  for (const cp_kernel_info_t& kernel : image.plain.kernels(image.device)) names.emplace_back(kernel.symbol);
  std::vector<Line*> naming;
  for (Line& line : lines_) {
    if (std::ranges::any_of(names,
                            [&](const policy::Name& name) { return name.specificity(line.rule.kernel); }))
      naming.push_back(&line);
  }
  return naming;
}

Deployment::Outcome Deployment::apply(const ShownImage& image) {
  const std::vector<Line*> naming = lines_naming(image);
  if (naming.empty()) return {};

  Program built = image.built_ahead;
  try {
    if (!built) built = build(image, naming);
  } catch (const Exception& error) {
    for (Line* line : naming) give_up(*line, "the code in " + image.request.origin, error.what());
    const auto may_fail = [&](const Line* line) {
      return policy::is_optional(line->rule.policy) || !is_for_a_gpu_seen(*line);
    };
    if (error.result() == CP_RESULT_ERROR_INVALID_POLICY || !std::ranges::all_of(naming, may_fail)) throw;
    return {};
  }
  const auto passed_over = split(built.output(image.device, CP_OUTPUT_UNMATCHED_POLICIES), '\n');
  for (Line* line : naming) {
    const std::string ending = cat(": ", to_string(line->rule));
    line->matched |=
        std::ranges::none_of(passed_over, [&](std::string_view text) { return text.ends_with(ending); });
  }
  Outcome outcome;
  for (const cp_report_entry_t& entry : built.report(image.device)) {
    if (*entry.after) outcome.built = built;
    if (*entry.after && !*entry.variant) outcome.changed.emplace(entry.kernel);
  }
  for (const std::string_view line : split(built.output(image.device, CP_OUTPUT_REPORT), '\n'))
    if (!line.empty() && !line.starts_with("passed over ")) outcome.report += cat(line, '\n');
  return outcome;
}

Program Deployment::build(const ShownImage& image, const std::vector<Line*>& naming,
                          cp_build_flags_t flags) const {
  BuildOptions options{.flags = flags};
  for (const Line* line : naming)
    if (line->exact) options.policies.push_back(to_string(line->rule));
  std::vector<cp_policy_file_t> files;
  files.reserve(files_.size());
  for (const File& file : files_) files.push_back({file.name.c_str(), file.text.c_str()});
  return image.build(std::move(options), files);
}

KernelRequest::Reply Deployment::kernel(const KernelRequest& request) {
  symbols_.insert(request.symbol);
  if (request.architecture) architectures_.insert(request.architecture);
  if (!images_.obstacle(request.image).empty()) return {.clones = refuse_lines(request)};
  const Outcome& outcome = outcomes_.at(request.image);
  KernelRequest::Reply reply{.changed = outcome.changed.contains(request.symbol)};
  if (!outcome.built) return reply;
  for (const cp_launch_range_t& range : outcome.built.launch_ranges(images_.find(request.image)->device))
    if (range.kernel == request.symbol)
      reply.clones.push_back({range.symbol, range.min_blocks, range.max_blocks});
  return reply;
}

// Code that cannot be rebuilt is not read, so the lines that name one of its kernels show only now.
// A line for some sizes is refused at a launch of such a size. This returns those sizes as clones of the
// kernel's own name, so that the program reports such a launch.
std::vector<Clone> Deployment::refuse_lines(const KernelRequest& request) {
  const std::string obstacle = images_.obstacle(request.image);
  std::vector<Clone> watched;
  const policy::Name name(request.symbol);
  std::vector<std::pair<size_t, Line*>> naming;
  for (Line& line : lines_) {
    const size_t specificity = name.specificity(line.rule.kernel);
    if (specificity && is_for(line.rule, request.architecture)) naming.emplace_back(specificity, &line);
  }
  const std::string kernel = cat("the kernel '", policy::display_name(request.symbol), "'");
  for (const auto& [specificity, line] : naming) {
    const policy::Rule& rule = line->rule;
    const auto overrides = [&, own = specificity](const std::pair<size_t, Line*>& other) {
      return other.first > own && other.second->rule.path == rule.path &&
             !other.second->rule.blocks.limited();
    };
    line->matched = true;
    if (!policy::requests(rule.policy.load | rule.policy.store) || std::ranges::any_of(naming, overrides))
      continue;
    give_up(*line, kernel, obstacle);
    if (policy::is_optional(rule.policy)) continue;
    const bool coherent = (rule.policy.load | rule.policy.store) & CP_ACCESS_VOLATILE;
    const std::string message =
        cat(rule.source, ": ", kernel, " cannot take the policy '", to_string(rule), "': ", obstacle,
            coherent ? "" : "; add best_effort to run it all the same");
    if (!rule.blocks.limited()) throw Failure(exit_refused, message);
    watched.push_back({request.symbol, rule.blocks.min, rule.blocks.max});
    refusals_.push_back({request.image, watched.back(), message});
  }
  return watched;
}

std::string Deployment::plain(const PlainRequest& request) {
  const ShownImage& image = *images_.find(request.image);
  return image.reply(image.build({})).binary;
}

void Deployment::give_up(Line& line, const std::string& what, const std::string& cause) {
  line.matched = true;
  failures_.insert(cat("not applied: ", line.text(), ": to ", what, ": ", trim(cause), '\n'));
}

bool Deployment::is_for_a_gpu_seen(const Line& line) const {
  return architectures_.empty() ||
         std::ranges::any_of(architectures_, [&](uint32_t each) { return is_for(line.rule, each); });
}

void Deployment::note(const SizeRequest& request) {
  for (const auto& [image, sizes, message] : refusals_) {
    if (image == request.image && sizes.symbol == request.symbol && sizes.first_key <= request.blocks &&
        request.blocks <= sizes.last_key)
      throw Failure(exit_refused, message);
  }
  if (request.has_clone || !sizes_.contains(request.symbol)) sizes_[request.symbol] = request;
}

Strings Deployment::missed_sizes() const {
  Strings missed;
  for (const auto& [symbol, launch] : sizes_) {
    if (launch.has_clone) continue;
    missed.push_back(cat("no launch of '", policy::display_name(symbol),
                         "' had a size that its lines are limited to; the first had ", launch.blocks,
                         " blocks"));
  }
  return missed;
}

std::string Deployment::report() const {
  std::string text;
  for (const auto& [number, outcome] : outcomes_) {
    const ShownImage& image = *images_.find(number);
    if (outcome.report.empty()) continue;
    text += cat("code in ", image.request.origin, ", for ", image.device.target(),
                outcome.built ? ": rebuilt\n" : ": left as it is\n", outcome.report);
  }
  text += join(failures_, "");
  for (const std::string& missed : missed_sizes()) text += cat("not applied: ", missed, '\n');
  for (const Line& line : lines_)
    if (!line.matched) text += cat("matched nothing: ", line.text(), '\n');
  if (symbols_.empty()) text += "The program used no kernel in sight of cpctl.\n";
  return text;
}

Strings Deployment::warnings() const {
  Strings names;
  for (const std::string& symbol : symbols_) names.push_back(policy::display_name(symbol));
  // A file serves many programs, so its lines are worth a warning only if none matched.
  const bool any = std::ranges::any_of(lines_, &Line::matched);
  std::string text;
  size_t count = 0;
  for (const Line& line : lines_) {
    if (line.matched || (any && (line.rule.source != "--policy" || !is_for_a_gpu_seen(line)))) continue;
    if (count++ > 0) continue;
    const bool known = std::ranges::any_of(
        symbols_, [&](const std::string& symbol) { return policy::matches(line.rule.kernel, symbol); });
    text = cat(line.text(), " matched nothing",
               symbols_.empty() ? ", since the program used no kernel in sight of cpctl"
               : known          ? ""
                                : suggestion(line.rule.kernel, names));
  }
  if (count > 1) text += cat(" (nor did ", count - 1, " more; --report lists them)");
  return count ? Strings{text} + missed_sizes() : missed_sizes();
}

}  // namespace cp::tools
