// Build, compile and link for device lists: equal jobs are done once, and different ones in parallel.
#include <algorithm>
#include <set>
#include <span>
#include <thread>

#include "build/bundle.hpp"
#include "build/entries.hpp"
#include "build/inputs.hpp"
#include "build/instances.hpp"
#include "build/produce.hpp"
#include "generated/runtime_api.hpp"
#include "policy/syntax/names.hpp"
#include "policy/targets.hpp"
#include "runtime/program/program.hpp"

namespace cp::runtime {
namespace {

enum class Action { build, compile, link };

std::vector<build::Constant> read_constants(const cp_build_desc_t& desc) {
  std::vector<build::Constant> constants;
  const auto* given = find_extension<cp_build_specialization_t>(desc.next, CP_EXTENSION_BUILD_SPECIALIZATION);
  for (uint32_t i = 0; given && i < given->constant_count; ++i) {
    const auto& [id, value, size] = given->constants[i];
    if (std::ranges::count(constants, id, &build::Constant::id))
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the specialization constant ", id, " is given twice");
    constants.push_back({id, {static_cast<const char*>(value), size}});
  }
  return constants;
}

std::vector<policy::Rule> read_rules(const Context& context, const cp_build_desc_t& desc) {
  std::vector<policy::Rule> rules;
  const auto add = [&](const char* text, const std::string& source, const char* variant, bool optional) {
    for (policy::Rule& rule : policy::parse_rules(text, source)) {
      rule.variant = variant;
      rule.optional = optional;
      rules.push_back(std::move(rule));
    }
  };
  for (uint32_t i = 0; i < desc.policy_count; ++i) add(desc.policies[i], cat("policies[", i, ']'), "", false);
  for (const auto& file : std::span(desc.policy_files, desc.policy_file_count))
    add(file.text, file.path, "", true);
  std::set<std::string_view> names;
  for (const cp_variant_t& variant : std::span(desc.variants, desc.variant_count)) {
    policy::validate_variant_name(variant.name);
    if (!names.insert(variant.name).second)
      fail(CP_RESULT_ERROR_INVALID_POLICY, "the variant '", variant.name, "' is declared twice");
    const size_t before = rules.size();
    for (uint32_t i = 0; i < variant.policy_count; ++i)
      add(variant.policies[i], cat(variant.name, ".policies[", i, ']'), variant.name, false);
    if (rules.size() == before) {
      fail(CP_RESULT_ERROR_INVALID_POLICY, "the variant '", variant.name,
           "' has no policy, so it names no kernel");
    }
  }
  Strings targets;
  for (uint32_t i = 0; i < context.size(); ++i) targets.push_back(context.device(i).info().target);
  for (const policy::Rule& rule : rules) policy::require_real_target(rule, targets);
  return rules;
}

std::vector<uint32_t> read_devices(const Context& context, const cp_build_desc_t& desc) {
  std::vector<uint32_t> devices;
  for (uint32_t i = 0; i < (desc.device_count ? desc.device_count : context.size()); ++i) {
    const uint32_t device =
        desc.device_count ? context.index_of(&unwrap<Device>(desc.devices[i], "a device")) : i;
    if (!std::ranges::count(devices, device)) devices.push_back(device);
  }
  return devices;
}

build::CacheUse read_cache_use(const cp_build_desc_t& desc) {
  const bool none = desc.flags & CP_BUILD_NO_CACHE;
  const bool only = desc.flags & CP_BUILD_CACHE_ONLY;
  if (none && only)
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "CP_BUILD_NO_CACHE and CP_BUILD_CACHE_ONLY exclude each other");
  return none ? build::CacheUse::none : only ? build::CacheUse::only : build::CacheUse::usual;
}

void add_compiled(const Program& program, uint32_t device, build::Job& job) {
  if (const auto compiled = program.snapshot(device).compiled)
    return add_translated(job, compiled->artifact->job);
  if (program.parts().empty())
    fail(CP_RESULT_ERROR_NOT_BUILT, program.name(), " is not compiled for this device");
  for (const Ref<Program>& part : program.parts()) add_compiled(*part, device, job);
}

template <class Work>
std::optional<Error> failure_of(Work work) {
  try {
    work();
  } catch (...) {
    const char* text = nullptr;
    const cp_result_t result = report_exception([&](cp_result_t code, const char* message) {
      text = message;  // A copy might throw, which nothing may in here.
      return code;
    });
    return Error(result, text);
  }
  return std::nullopt;
}

// One device's job, and what came of it.
struct DeviceJob {
  uint32_t device = 0;
  build::Job job;
  build::CacheUse cache_use = build::CacheUse::none;
  Strings options;                     // As they were given.
  Strings passed_over;                 // The policy lines that are for other targets.
  const DeviceJob* done_by = nullptr;  // The first that is equal to this one. Only that has the fields below.
  std::string key;
  std::shared_ptr<const build::Artifact> artifact;
  bool cached = false;
  std::optional<Error> failure;
};

class Builder {
 public:
  Builder(Program& program, Action action)
      : program_(program),
        context_(program.context()),
        action_(action),
        stage_(action == Action::compile ? build::Stage::compile : build::Stage::link) {}

  void run(std::span<const cp_build_desc_t> descs) {
    for (const cp_build_desc_t& desc : descs) {
      const build::Job asked{.options = {desc.options, desc.options + desc.option_count},
                             .rules = read_rules(context_, desc),
                             .managed = program_.registrations().managed_names(),
                             .constants = read_constants(desc)};
      for (const uint32_t device : read_devices(context_, desc)) add_job(device, asked, read_cache_use(desc));
    }
    produce_all();
    std::optional<Error> first;
    for (const DeviceJob& job : jobs_) {
      const std::optional<Error> failure = publish(job);
      if (failure && !first)
        first.emplace(failure->code(), cat(context_.device(job.device).label(), ": ", failure->what()));
    }
    if (first) throw Error(*first);
  }

 private:
  void add_job(uint32_t index, const build::Job& asked, build::CacheUse cache_use) {
    const Device& device = context_.device(index);
    if (std::ranges::count(jobs_, index, &DeviceJob::device))
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, device.label(), " is in more than one descriptor");
    DeviceJob& added =
        jobs_.emplace_back(DeviceJob{index, with_instances_listed(asked), cache_use, asked.options});
    build::Job& job = added.job;
    job.target = device.info().target;
    const Strings targets = device.toolchain().exact_targets(job.target);
    std::erase_if(job.rules, [&](const policy::Rule& rule) {
      if (policy::is_for_target(rule, job.target) || std::ranges::count(targets, rule.target)) return false;
      added.passed_over.push_back(cat(rule.source, ": ", policy::to_string(rule)));
      return true;
    });
    added.failure = failure_of([&] {
      if (action_ == Action::link) return add_compiled(program_, index, job);
      for (const ImageView& image : program_.registrations().images())
        add_image(job, device.toolchain(),
                  {image->name, image->format, {static_cast<const char*>(image->data), image->size}});
    });
    // Hashing the code is most of a cached build's time, and only several devices can have equal jobs.
    const std::string print = added.failure || context_.size() == 1 ? cat(index) : fingerprint(job, {});
    added.done_by = distinct_.try_emplace({print, cache_use}, &added).first->second;
  }

  void produce(DeviceJob& own) const {
    const auto artifact = std::make_shared<build::Artifact>();
    own.artifact = artifact;
    if (own.failure) return;
    own.failure = failure_of([&] {
      const build::Toolchain& toolchain = context_.device(own.device).toolchain();
      // A bundle's ready binary depends on no compiler, and looking for the compilers takes milliseconds.
      const bool ready = stage_ == build::Stage::link && take_from_bundle(toolchain, own.job, *artifact);
      own.key = ready ? fingerprint(own.job, {}) : key_of(toolchain, own.job, stage_);
      for (uint32_t device = 0; device < context_.size(); ++device) {
        const std::shared_ptr<Build> build = program_.snapshot(device).build;
        if (build && !own.key.empty() && build->key() == own.key) {
          own.artifact = build->status().artifact;
          own.cached = build->cached();
          return;
        }
      }
      if (!ready) own.cached = build::produce(toolchain, own.job, stage_, own.key, own.cache_use, *artifact);
      // With no key for the inputs, the output tells whether this repeats the build that is in place, whose
      // variables then keep their values.
      if (own.key.empty()) own.key = fingerprint(artifact->job, {artifact->binary});
      for (const std::string& line : artifact->report.unmatched)
        write_log(CP_LOG_LEVEL_INFO, "passed over for ", program_.name(), ": ", line);
    });
  }

  void produce_all() {
    std::atomic<size_t> next = 0;
    std::atomic<bool> exhausted = false;
    const auto work = [&] {
      try {
        for (size_t i = next++; i < jobs_.size(); i = next++)
          if (jobs_[i].done_by == &jobs_[i]) produce(jobs_[i]);
      } catch (const std::bad_alloc&) {
        exhausted = true;
      }
    };
    {
      std::vector<std::jthread> helpers;
      const size_t threads =
          std::min<size_t>(distinct_.size(), std::max(2U, std::thread::hardware_concurrency()));
      while (helpers.size() + 1 < threads) helpers.emplace_back(work);
      work();
    }
    if (exhausted) throw std::bad_alloc();
  }

  std::shared_ptr<const BuildStatus> status_of(const DeviceJob& own,
                                               const std::optional<Error>& failure) const {
    auto status = std::make_shared<BuildStatus>(own.options, own.done_by->artifact, failure);
    for (const std::string& line : own.passed_over) {
      write_log(CP_LOG_LEVEL_INFO, "passed over for ", context_.device(own.device).label(), ": ", line);
      status->unmatched_text += line + '\n';
      status->report_text += cat("passed over ", line, '\n');
    }
    return status;
  }

  // Loads the artifact on the job's device, and makes it the program's. Returns why that did not happen.
  std::optional<Error> publish(const DeviceJob& own) {
    const DeviceJob& done = *own.done_by;
    const std::shared_ptr<Build> current = program_.snapshot(own.device).build;
    auto status = status_of(own, done.failure);
    if (current && !done.key.empty() && current->key() == done.key) {
      // Lines for other targets are no part of the key, so they alone may have changed.
      if (status->unmatched_text == current->status().unmatched_text) {
        program_.reaffirm(own.device);
      } else {
        program_.publish(own.device, std::move(status), false, nullptr);
      }
      return std::nullopt;
    }
    std::optional<Error> failure = done.failure;
    std::unique_ptr<Build> build;
    if (!failure && stage_ == build::Stage::link) {
      failure = failure_of(
          [&] { build = std::make_unique<Build>(program_, own.device, status, done.key, done.cached); });
      if (failure) status = status_of(own, failure);
    }
    program_.publish(own.device, std::move(status), !failure && stage_ == build::Stage::compile,
                     std::move(build));
    return failure;
  }

  Program& program_;
  const Context& context_;
  Action action_;
  build::Stage stage_;
  std::deque<DeviceJob> jobs_;
  std::map<std::pair<std::string, build::CacheUse>, const DeviceJob*>
      distinct_;  // By fingerprint and cache_use.
};

}  // namespace

void api::program_build(Program& program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Builder(program, Action::build).run({descs, desc_count});
}

void api::program_compile(Program& program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Builder(program, Action::compile).run({descs, desc_count});
}

void api::program_link(Program& program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Builder(program, Action::link).run({descs, desc_count});
}

}  // namespace cp::runtime
