// Build, compile and link for device lists: equal requests are made once, and different ones in parallel.
#include <algorithm>
#include <set>
#include <thread>

#include "build/product.hpp"
#include "generated/runtime_api.hpp"
#include "policy/names.hpp"
#include "policy/targets.hpp"
#include "runtime/program/program.hpp"
#include "support/api/names.hpp"

namespace cp::runtime {
namespace {

enum class Action { build, compile, link };

// What one descriptor asks for.
struct Request {
  std::vector<uint32_t> devices;
  std::vector<std::string> options;
  std::vector<policy::Rule> rules;
  bool use_cache;
  std::vector<build::Constant> constants;
};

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

void add_rules(Request& request, const char* text, const std::string& source, const char* variant,
               bool optional) {
  for (policy::Rule& rule : policy::parse_rules(text, source)) {
    rule.variant = variant;
    rule.optional = optional;
    request.rules.push_back(std::move(rule));
  }
}

Request read_request(const Context& context, const cp_build_desc_t& desc) {
  Request request{{},
                  {desc.options, desc.options + desc.option_count},
                  {},
                  !(desc.flags & CP_BUILD_NO_CACHE),
                  read_constants(desc)};
  for (uint32_t i = 0; i < (desc.device_count ? desc.device_count : context.size()); ++i) {
    const uint32_t device =
        desc.device_count ? context.index_of(&unwrap<Device>(desc.devices[i], "a device")) : i;
    if (!std::ranges::count(request.devices, device)) request.devices.push_back(device);
  }
  for (uint32_t i = 0; i < desc.policy_count; ++i)
    add_rules(request, desc.policies[i], cat("policies[", i, ']'), "", false);
  for (uint32_t i = 0; i < desc.policy_file_count; ++i) {
    add_rules(request, desc.policy_files[i].text, desc.policy_files[i].path, "", true);
  }
  std::set<std::string_view> names;
  for (uint32_t i = 0; i < desc.variant_count; ++i) {
    const cp_variant_t& variant = desc.variants[i];
    policy::validate_variant_name(variant.name);
    if (!names.insert(variant.name).second) {
      fail(CP_RESULT_ERROR_INVALID_POLICY, "the variant '", variant.name, "' is declared twice");
    }
    const size_t before = request.rules.size();
    for (uint32_t j = 0; j < variant.policy_count; ++j) {
      add_rules(request, variant.policies[j], cat(variant.name, ".policies[", j, ']'), variant.name, false);
    }
    if (request.rules.size() == before) {
      fail(CP_RESULT_ERROR_INVALID_POLICY, "the variant '", variant.name,
           "' has no policy, so it names no kernel");
    }
  }
  std::vector<std::string> targets;
  targets.reserve(context.size());
  for (uint32_t i = 0; i < context.size(); ++i) targets.push_back(context.device(i).info().target);
  for (const policy::Rule& rule : request.rules) policy::require_real_target(rule, targets);
  return request;
}

std::vector<Request> read_requests(const Context& context, uint32_t count, const cp_build_desc_t* descs) {
  std::vector<Request> requests;
  std::set<uint32_t> seen;
  for (uint32_t i = 0; i < count; ++i) {
    for (const uint32_t device : requests.emplace_back(read_request(context, descs[i])).devices) {
      if (!seen.insert(device).second) {
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, context.device(device).label(),
             " is in more than one descriptor");
      }
    }
  }
  return requests;
}

void add_compiled(const Program& program, uint32_t device, build::Job& job) {
  if (const auto compiled = program.snapshot(device).compiled)
    return build::inherit(job, compiled->product->job);
  if (program.parts().empty())
    fail(CP_RESULT_ERROR_NOT_BUILT, program.name(), " is not compiled for this device");
  for (const Ref<Program>& part : program.parts()) add_compiled(*part, device, job);
}

// A rule for sm_90a may apply on sm_90: only the toolchain learns the exact target, from the code.
bool may_apply(const policy::Rule& rule, const std::string& target) {
  return policy::is_for_target(rule, target) ||
         (target.starts_with("sm_") && (rule.target == target + 'a' || rule.target == target + 'f'));
}

build::Job make_job(const Program& program, uint32_t index, const Request& request, Action action) {
  const Device& device = program.context().device(index);
  build::Job job{.target = device.info().target,
                 .options = request.options,
                 .managed = program.registrations().managed_names(),
                 .constants = request.constants};
  for (const policy::Rule& rule : request.rules) {
    if (may_apply(rule, job.target)) job.rules.push_back(rule);
  }
  if (action == Action::link) {
    add_compiled(program, index, job);
    return job;
  }
  for (const ImageView& image : program.registrations().images()) {
    if (!(device.formats() & bit(image->format))) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, image->name, " is ", enum_name("cp_format_t", image->format),
           ", which the ", device.info().adapter, " adapter does not build");
    }
    job.units.push_back(
        {image->name, image->format, std::string(static_cast<const char*>(image->data), image->size), {}});
  }
  return job;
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

// One product, for all the devices that asked for the same.
struct Task {
  const build::Toolchain* toolchain = nullptr;
  build::Job job;
  bool use_cache = false;
  std::string key;
  std::shared_ptr<const build::Product> product;
  bool cached = false;
  std::optional<Error> failure;
};

class Builder {
 public:
  Builder(Program& program, Action action)
      : program_(program),
        action_(action),
        stage_(action == Action::compile ? build::Stage::compile : build::Stage::link) {}

  void run(const std::vector<Request>& requests) {
    std::vector<std::tuple<uint32_t, const Request*, const Task*>> plan;
    for (const Request& request : requests) {
      for (const uint32_t device : request.devices)
        plan.emplace_back(device, &request, &task_for(device, request));
    }
    perform_all();
    std::optional<Error> first;
    for (const auto& [device, request, task] : plan) {
      const std::optional<Error> failure = finish(device, *request, *task);
      if (failure && !first)
        first.emplace(failure->code(), cat(program_.context().device(device).label(), ": ", failure->what()));
    }
    if (first) throw Error(*first);
  }

 private:
  const Task& task_for(uint32_t device, const Request& request) {
    Task task{.toolchain = &program_.context().device(device).toolchain(), .use_cache = request.use_cache};
    task.failure = failure_of([&] { task.job = make_job(program_, device, request, action_); });
    const std::string same =
        task.failure ? cat(device) : build::fingerprint(task.job, {cat(int{task.use_cache})});
    return tasks_.try_emplace(same, std::move(task)).first->second;
  }

  void perform(Task& task) const {
    const auto product = std::make_shared<build::Product>();
    task.product = product;
    if (task.failure) return;
    task.failure = failure_of([&] {
      task.key = build::key_of(*task.toolchain, task.job, stage_);
      for (uint32_t device = 0; device < program_.context().size(); ++device) {
        const std::shared_ptr<Build> build = program_.snapshot(device).build;
        if (build && !task.key.empty() && build->key() == task.key) {
          task.product = build->attempt().product;
          task.cached = build->cached();
          return;
        }
      }
      task.cached =
          build::produce(*task.toolchain, task.job, stage_, task.use_cache ? task.key : "", *product);
      // With no key for the inputs, the output tells whether this repeats the build that is in place, whose
      // variables then keep their values.
      if (task.key.empty()) task.key = build::fingerprint(product->job, {product->artifact.binary});
      for (const std::string& line : product->artifact.report.unmatched) {
        write_log(CP_LOG_LEVEL_INFO, "passed over for ", program_.name(), ": ", line);
      }
    });
  }

  void perform_all() {
    std::vector<Task*> tasks;
    tasks.reserve(tasks_.size());
    for (auto& [same, task] : tasks_) tasks.push_back(&task);
    std::atomic<size_t> next = 0;
    std::atomic<bool> exhausted = false;
    const auto work = [&] {
      try {
        for (size_t i = next++; i < tasks.size(); i = next++) perform(*tasks[i]);
      } catch (const std::bad_alloc&) {
        exhausted = true;
      }
    };
    {
      std::vector<std::jthread> helpers;
      const size_t threads =
          std::min<size_t>(tasks.size(), std::max(2U, std::thread::hardware_concurrency()));
      while (helpers.size() + 1 < threads) helpers.emplace_back(work);
      work();
    }
    if (exhausted) throw std::bad_alloc();
  }

  std::shared_ptr<const Attempt> attempt_of(uint32_t device, const Request& request, const Task& task,
                                            const std::optional<Error>& failure) const {
    auto attempt = std::make_shared<Attempt>(request.options, task.product, failure);
    for (const policy::Rule& rule : request.rules) {
      if (may_apply(rule, program_.context().device(device).info().target)) continue;
      const std::string line = cat(rule.source, ": ", policy::to_string(rule));
      write_log(CP_LOG_LEVEL_INFO, "passed over for ", program_.context().device(device).label(), ": ", line);
      attempt->unmatched_text += line + '\n';
      attempt->report_text += cat("passed over ", line, '\n');
    }
    return attempt;
  }

  std::optional<Error> finish(uint32_t device, const Request& request, const Task& task) {
    const std::shared_ptr<Build> current = program_.snapshot(device).build;
    auto attempt = attempt_of(device, request, task, task.failure);
    if (current && !task.key.empty() && current->key() == task.key) {
      // Lines for other targets are no part of the key, so they alone may have changed.
      if (attempt->unmatched_text == current->attempt().unmatched_text) {
        program_.reaffirm(device);
      } else {
        program_.publish(device, std::move(attempt), false, nullptr);
      }
      return std::nullopt;
    }
    std::optional<Error> failure = task.failure;
    std::unique_ptr<Build> build;
    if (!failure && stage_ == build::Stage::link) {
      failure = failure_of(
          [&] { build = std::make_unique<Build>(program_, device, attempt, task.key, task.cached); });
      if (failure) attempt = attempt_of(device, request, task, failure);
    }
    program_.publish(device, std::move(attempt), !failure && stage_ == build::Stage::compile,
                     std::move(build));
    return failure;
  }

  Program& program_;
  Action action_;
  build::Stage stage_;
  std::map<std::string, Task> tasks_;
};

}  // namespace

void api::program_build(Program& program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Builder(program, Action::build).run(read_requests(program.context(), desc_count, descs));
}

void api::program_compile(Program& program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Builder(program, Action::compile).run(read_requests(program.context(), desc_count, descs));
}

void api::program_link(Program& program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Builder(program, Action::link).run(read_requests(program.context(), desc_count, descs));
}

}  // namespace cp::runtime
