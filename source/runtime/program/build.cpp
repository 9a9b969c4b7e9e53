#include "runtime/program/build.hpp"

#include <algorithm>

#include "build/bundle.hpp"
#include "build/parts.hpp"
#include "policy/syntax/names.hpp"
#include "runtime/program/part_modules.hpp"
#include "runtime/program/program.hpp"

namespace cp::runtime {

BuildStatus::BuildStatus(std::vector<std::string> given, std::shared_ptr<const build::Artifact> made,
                         const std::optional<Error>& failure)
    : options(std::move(given)),
      artifact(std::move(made)),
      result(failure ? failure->code() : CP_RESULT_SUCCESS),
      log(artifact->log) {
  if (failure) {
    // A compiler's failure quotes its own log.
    const std::string_view cause = failure->what();
    if (cause.find(trim(log)) != cause.npos) log.clear();
    log += cat(log.empty() || log.ends_with('\n') ? "" : "\n", cause, '\n');
  }
  option_pointers = c_strings(options);
  const policy::Report& lowered = artifact->report;
  for (const policy::Entry& e : lowered.entries) {
    report.push_back({e.kernel.c_str(), e.variant.c_str(), e.operand.c_str(), e.kind, e.outcome, e.requested,
                      e.applied, e.location.c_str(), e.before.c_str(), e.after.c_str(), e.reason.c_str()});
  }
  report_text = policy::to_string(lowered);
  for (const std::string& line : lowered.unmatched) unmatched_text += line + '\n';
}

Build::Build(Program& program, uint32_t device, std::shared_ptr<const BuildStatus> status, std::string key,
             bool cached)
    : toolchain_(program.context().device(device).toolchain()),
      status_(std::move(status)),
      key_(std::move(key)),
      cached_(cached),
      variables_(artifact(), program.registrations(), program.context(), device,
                 [&](const std::string& symbol) {
                   return imports_.emplace_back(program.find_import(device, symbol)).get();
                 }) {
  if (const auto& runtime = program.context().runtime(device)) {
    module_ = load_parts(*runtime, toolchain_, artifact(), variables_.external_addresses());
    variables_.locate_in(*module_);
  }
  for (const build::KernelInfo& kernel : artifact().kernels) {
    auto& parameters = parameters_.emplace_back();
    for (const build::KernelInfo::Parameter& parameter : kernel.parameters)
      parameters.push_back({parameter.name.c_str(), parameter.size});
    const auto [symbol, variant] = policy::split_variant(kernel.symbol);
    kernels_.push_back({kernel.symbol.c_str(), strings_.emplace_back(policy::display_name(symbol)).c_str(),
                        strings_.emplace_back(variant).c_str(), static_cast<uint32_t>(parameters.size()),
                        parameters.data()});
    by_symbol_.emplace(kernel.symbol, &kernel);
  }
  ranges_ = policy::launch_ranges(kernels_);
}

const build::KernelInfo* Build::find_kernel(std::string_view symbol) const {
  const auto found = by_symbol_.find(symbol);
  return found == by_symbol_.end() ? nullptr : found->second;
}

Function& Build::function(const build::KernelInfo& kernel) {
  const std::scoped_lock lock(functions_mutex_);
  return find_or_load(kernel);
}

Function& Build::find_or_load(const build::KernelInfo& kernel) {
  std::unique_ptr<Function>& known = functions_[&kernel];
  if (known) return *known;
  std::unique_ptr<Function> function = module_->function(kernel);
  function->info = &kernel;
  function->parameter_count = kernel.parameters.size();
  function->has_local_parameters =
      std::ranges::count(kernel.parameters, 0U, &build::KernelInfo::Parameter::size) > 0;
  for (const cp_launch_range_t& range : ranges_) {
    if (range.kernel != kernel.symbol) continue;
    function->ranges.emplace_back(policy::BlockRange{range.min_blocks, range.max_blocks},
                                  &find_or_load(*find_kernel(range.symbol)));
  }
  const bool plain = !function->has_local_parameters && function->ranges.empty();
  function->plain_parameter_count = plain ? function->parameter_count : UINT64_MAX;
  known = std::move(function);
  return *known;
}

const std::vector<cp_operand_info_t>& Build::operands() {
  const std::scoped_lock lock(outputs_mutex_);
  if (!surveyed_) {
    std::vector<policy::Operand> surveyed = survey_parts(toolchain_, artifact());
    operands_.reserve(surveyed.size());
    for (const policy::Operand& o : surveyed_.emplace(std::move(surveyed))) {
      operands_.push_back(
          {o.kernel.c_str(), o.path.c_str(), o.name.c_str(), o.loads, o.stores, o.atomics, o.shared});
    }
  }
  return operands_;
}

const std::string& Build::bundle() {
  const std::scoped_lock lock(outputs_mutex_);
  if (!bundle_) bundle_ = build::write_bundle(artifact());
  return *bundle_;
}

const std::string& Build::assembly() {
  const std::scoped_lock lock(outputs_mutex_);
  if (!assembly_) assembly_ = disassemble(toolchain_, artifact());
  return *assembly_;
}

}  // namespace cp::runtime
