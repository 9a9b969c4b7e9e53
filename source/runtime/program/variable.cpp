#include "runtime/program/variable.hpp"

#include "generated/runtime_api.hpp"
#include "runtime/memory/ranges.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::runtime {
namespace {

// A variable of one build. The pointer keeps the build alive.
using Instance = std::shared_ptr<const cp_variable_info_t>;

Instance find_named(const Program& program, const char* name) {
  const auto builds = program.builds();
  for (const auto& build : builds) {
    if (const cp_variable_info_t* found = build->variables().find(name)) return {build, found};
  }
  std::vector<std::string> known;
  for (const cp_variable_info_t& info : builds[0]->variables().all()) known.emplace_back(info.name);
  fail(CP_RESULT_ERROR_NOT_FOUND, "the variable '", name, "' is not found in ", program.name(),
       " (the compiler removes a static or extern one that nothing uses)", suggestion(name, known));
}

// Finds the variable that holds a host or managed address, and the address's offset in it.
std::pair<Instance, size_t> find_at(const Program& program, const void* address) {
  if (const auto* registered = program.registrations().variable_at(address)) {
    const cp_registered_variable_t& record = *registered->record;
    const bool is_pointer = record.kind == CP_VARIABLE_KIND_MANAGED;
    return {find_named(program, record.name),
            is_pointer ? 0 : address_of(address) - address_of(record.host_address)};
  }
  for (const auto& build : program.builds()) {
    if (const auto* found = build->variables().find_managed(address)) {
      return {{build, found}, address_of(address) - address_of(found->address)};
    }
  }
  fail(CP_RESULT_ERROR_NOT_FOUND, program.name(), " registers no variable at ", address);
}

cp_variable_handle_t hand_out(Program& program, const cp_variable_info_t& info) {
  Variable& variable = program.variable(info.symbol);
  variable.retain();
  return handle_of(variable);
}

// A range of a variable on a queue's device.
class Place {
 public:
  Place(Queue& queue, const Variable& variable, size_t offset, size_t size) : program_(variable.program()) {
    queue.context().require_same(program_->context(), "variable");
    instance_ = variable.on(queue.index());
    if (!lies_inside(offset, size, 0, instance_->size)) {
      fail(CP_RESULT_ERROR_OUT_OF_BOUNDS, size, " bytes at offset ", offset, " leave '", instance_->name,
           "', which has ", instance_->size);
    }
    address_ = static_cast<char*>(instance_->address) + offset;
  }

  char* address() const { return address_; }

  // A host or managed variable may be copied to itself, as by a runtime that treats all kinds alike.
  void transfer(Queue& queue, void* destination, const void* source, size_t size) const {
    if (destination == source) return;
    api::enqueue_copy(queue, destination, source, size);
    // A graph that holds the copy, libcp's or the application's, must keep the build too.
    if (!queue.recording() && !queue.is_captured()) return;
    queue.submit(
        {.enqueue = [*this](Queue& on) { on.keep_for_capture(*program_, instance_); }, .is_counted = false});
  }

 private:
  Ref<Program> program_;
  Instance instance_;
  char* address_;
};

}  // namespace

std::shared_ptr<const cp_variable_info_t> Variable::on(uint32_t device) const {
  const std::shared_ptr<Build> build = program().build_for(device);
  const cp_variable_info_t* info = build->variables().find(symbol());
  if (!info) refuse_absent(device);
  return {build, info};
}

void api::program_get_variable(Program& program, const char* name, cp_variable_handle_t& variable) {
  variable = hand_out(program, *find_named(program, name));
}

void api::program_get_variable_at(Program& program, const void* host_address, cp_variable_handle_t& variable,
                                  size_t* offset) {
  const auto [info, distance] = find_at(program, host_address);
  variable = hand_out(program, *info);
  if (offset) *offset = distance;
}

void api::variable_get_info(Variable& variable, Device& device, cp_variable_info_t& info) {
  const Instance instance = variable.on(variable.program().context().index_of(&device));
  info = *instance;
  variable.program().answers().keep_strings(info.symbol, info.name);
}

void api::enqueue_read_variable(Queue& queue, void* destination, Variable& variable, size_t offset,
                                size_t size) {
  const Place place(queue, variable, offset, size);
  place.transfer(queue, destination, place.address(), size);
}

void api::enqueue_write_variable(Queue& queue, Variable& variable, size_t offset, const void* source,
                                 size_t size) {
  const Place place(queue, variable, offset, size);
  place.transfer(queue, place.address(), source, size);
}

}  // namespace cp::runtime
