#include "runtime/program/program.hpp"

#include <algorithm>

#include "generated/runtime_api.hpp"
#include "policy/syntax/names.hpp"
#include "runtime/program/kernel.hpp"
#include "runtime/program/variable.hpp"
#include "runtime/queue/host_function.hpp"

namespace cp::runtime {

Program::Program(Context& context, std::vector<ImageView> images, std::vector<Ref<Program>> parts)
    : Object(context.features()),
      context_(context),
      registrations_(std::move(images)),
      parts_(std::move(parts)),
      states_(context.size()) {}

Program::~Program() {
  // The application may unload the library that holds a host variable as soon as the release returns.
  if (borrows_storage_) context_->in_flight().wait(context_->in_flight().now());
  states_.clear();
  context_->collect_if_drained();
}

std::string Program::name() const {
  std::vector<const char*> names;
  for (const ImageView& image : registrations_.images()) names.push_back(image->name);
  return join(names, " + ");
}

Program::State Program::snapshot(uint32_t device) const {
  require_outside_host_function();  // The copy might turn out to be the last, and then unloads the build.
  const std::scoped_lock lock(mutex_);
  return states_[device];
}

std::shared_ptr<Build> Program::build_for(uint32_t device) const {
  if (auto build = snapshot(device).build) return build;
  std::vector<std::string> built;
  for (uint32_t other = 0; other < context_->size(); ++other) {
    if (snapshot(other).build) built.push_back(context_->device(other).label());
  }
  fail(CP_RESULT_ERROR_NOT_BUILT, name(), " is not built for ", context_->device(device).label(),
       "; it is built for ", built.empty() ? "no device" : join(built));
}

std::vector<std::shared_ptr<Build>> Program::builds() const {
  require_outside_host_function();
  std::vector<std::shared_ptr<Build>> builds;
  const std::scoped_lock lock(mutex_);
  for (const State& state : states_) {
    if (state.build) builds.push_back(state.build);
  }
  if (builds.empty()) fail(CP_RESULT_ERROR_NOT_BUILT, name(), " is not built for any device");
  return builds;
}

void Program::publish(uint32_t device, std::shared_ptr<const BuildStatus> status, bool compiled,
                      std::unique_ptr<Build> build) {
  const auto is_borrowed = [&](const cp_variable_info_t& variable) {
    return variable.kind == CP_VARIABLE_KIND_HOST ||
           (variable.kind == CP_VARIABLE_KIND_MANAGED && !context_->memory().owns(variable.address));
  };
  const bool borrows = build && std::ranges::any_of(build->variables().all(), is_borrowed);
  std::shared_ptr<Build> shared;
  if (build) shared = context_->in_flight().share(std::shared_ptr(std::move(build)));

  State replaced;  // It ends after the lock is given up, since that may unload a build.
  const std::scoped_lock lock(mutex_);
  State& state = states_[device];
  replaced = state;
  state.last = std::move(status);
  if (compiled) state.compiled = state.last;
  if (!shared) return;
  state.build = std::move(shared);
  borrows_storage_ |= borrows;
  for (const auto& [symbol, kernel] : kernels_) kernel->forget(device);
}

void Program::reaffirm(uint32_t device) {
  const std::scoped_lock lock(mutex_);
  State& state = states_[device];
  state.last = {state.build, &state.build->status()};
}

std::vector<Ref<Program>> Program::providers() const {
  const std::scoped_lock lock(mutex_);
  return providers_;
}

bool Program::depends_on(const Program& other) const {
  std::vector<const Program*> reached = {this};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const auto& held : {reached[i]->providers(), reached[i]->parts_}) {
      for (const Ref<Program>& program : held) {
        if (!std::ranges::count(reached, &*program)) reached.push_back(&*program);
      }
    }
  }
  return std::ranges::count(reached, &other);
}

void Program::add_provider(Program& provider) {
  static std::mutex graph;  // Two imports at once must not close a cycle that neither sees.
  const std::scoped_lock whole(graph);
  if (provider.depends_on(*this)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, name(), " would import its own variables, through ",
         provider.name());
  }
  const std::scoped_lock lock(mutex_);
  providers_.emplace_back(provider);
}

std::shared_ptr<const cp_variable_info_t> Program::find_import(uint32_t device,
                                                               const std::string& symbol) const {
  for (const Ref<Program>& provider : providers()) {
    const std::shared_ptr<Build> build = provider->snapshot(device).build;
    const cp_variable_info_t* found = build ? build->variables().find(symbol) : nullptr;
    if (found && found->symbol == symbol) return {build, found};
  }
  for (const Ref<Program>& part : parts_) {
    if (auto found = part->find_import(device, symbol)) return found;
  }
  return nullptr;
}

Kernel& Program::kernel(const std::string& symbol) {
  const std::scoped_lock lock(mutex_);
  const auto found = kernels_.find(symbol);
  return *(found != kernels_.end() ? found
                                   : kernels_.emplace(symbol, std::make_unique<Kernel>(*this, symbol)).first)
              ->second;
}

Variable& Program::variable(const std::string& symbol) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Variable>& variable = variables_[symbol];
  if (!variable) variable = std::make_unique<Variable>(*this, symbol);
  return *variable;
}

void Symbol::refuse_absent(uint32_t device) const {
  fail(CP_RESULT_ERROR_NOT_FOUND, "the build of ", program_.name(), " for ",
       program_.context().device(device).label(), " has no '", policy::display_name(symbol_), "'");
}

void api::program_create(Context& context, uint32_t image_count, const cp_image_handle_t* images,
                         cp_program_handle_t& program) {
  std::vector<ImageView> views;
  for (uint32_t i = 0; i < image_count; ++i) {
    if (std::find(images, images + i, images[i]) != images + i) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "images[", i, "] is in the list twice");
    }
    views.push_back(acquire_view(images[i]));
  }
  program = handle_of(*new Program(context, std::move(views), {}));
}

void api::program_combine(Context& context, uint32_t part_count, const cp_program_handle_t* parts,
                          cp_program_handle_t& program) {
  if (part_count == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "a program needs at least one part");
  std::vector<ImageView> views;
  std::vector<Ref<Program>> held;
  for (uint32_t i = 0; i < part_count; ++i) {
    Program& part = unwrap<Program>(parts[i], "a part");
    context.require_same(part.context(), "a part");
    for (const ImageView& view : part.registrations().images()) {
      if (std::ranges::count(views, view))
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, view->name, " is in the parts twice");
      views.push_back(view);
    }
    held.emplace_back(part);
  }
  program = handle_of(*new Program(context, std::move(views), std::move(held)));
}

void api::program_import_variables(Program& program, Program& provider) {
  program.context().require_same(provider.context(), "provider");
  program.add_provider(provider);
}

}  // namespace cp::runtime
