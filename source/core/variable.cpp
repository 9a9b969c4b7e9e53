#include "core/variable.hpp"

#include "core/queue.hpp"
#include "core/ranges.hpp"
#include "generated/core_api.hpp"

namespace cp::core {
namespace {

const cp_variable_info_t& find_named(const Program& program, const char* name) {
  const std::vector<Build*> builds = program.builds();
  for (const Build* build : builds) {
    if (const cp_variable_info_t* found = build->variables().find(name)) return *found;
  }
  std::vector<std::string> known;
  for (const cp_variable_info_t& info : builds[0]->variables().all()) known.emplace_back(info.name);
  fail(CP_RESULT_ERROR_NOT_FOUND, "the variable '", name, "' is not found in ", program.name(),
       " (the compiler removes a static or extern one that nothing uses)", suggestion(name, known));
}

// The variable, and the address's offset in it.
std::pair<const cp_variable_info_t*, size_t> find_at(const Program& program, const void* address) {
  if (const auto* registered = program.registrations().variable_at(address)) {
    const cp_registered_variable_t& record = *registered->record;
    const bool is_pointer = record.kind == CP_VARIABLE_KIND_MANAGED;
    return {&find_named(program, record.name),
            is_pointer ? 0 : address_of(address) - address_of(record.host_address)};
  }
  for (const Build* build : program.builds()) {
    if (const auto* found = build->variables().find_managed(address)) {
      return {found, address_of(address) - address_of(found->address)};
    }
  }
  fail(CP_RESULT_ERROR_NOT_FOUND, program.name(), " registers no variable at ", address);
}

cp_variable_handle_t hand_out(Program& program, const cp_variable_info_t& info) {
  Variable& variable = program.variable(info.symbol);
  variable.retain();
  return handle_of(variable);
}

char* checked_address(Queue& queue, const Variable& variable, size_t offset, size_t size) {
  queue.context().require_same(variable.program().context(), "variable");
  const cp_variable_info_t& info = variable.on(queue.index());
  if (!lies_inside(offset, size, 0, info.size)) {
    fail(CP_RESULT_ERROR_OUT_OF_BOUNDS, size, " bytes at offset ", offset, " leave '", info.name,
         "', which has ", info.size);
  }
  return static_cast<char*>(info.address) + offset;
}

// A host or managed variable may be copied to itself, as by a runtime that treats all kinds alike.
void transfer(Queue& queue, const Variable& variable, void* destination, const void* source, size_t size) {
  if (destination == source) return;
  copy_variable(queue, destination, source, size, variable.program());
}

}  // namespace

const cp_variable_info_t& Variable::on(uint32_t device) const {
  const cp_variable_info_t* info = program().build_for(device).variables().find(symbol());
  if (!info) refuse_absent(device);
  return *info;
}

void api::program_get_variable(Program& program, const char* name, cp_variable_handle_t& variable) {
  variable = hand_out(program, find_named(program, name));
}

void api::program_get_variable_at(Program& program, const void* host_address, cp_variable_handle_t& variable,
                                  size_t* offset) {
  const auto [info, distance] = find_at(program, host_address);
  variable = hand_out(program, *info);
  if (offset) *offset = distance;
}

void api::variable_get_info(Variable& variable, Device& device, cp_variable_info_t& info) {
  info = variable.on(variable.program().context().index_of(&device));
}

void api::enqueue_read_variable(Queue& queue, void* destination, Variable& variable, size_t offset,
                                size_t size) {
  transfer(queue, variable, destination, checked_address(queue, variable, offset, size), size);
}

void api::enqueue_write_variable(Queue& queue, Variable& variable, size_t offset, const void* source,
                                 size_t size) {
  transfer(queue, variable, checked_address(queue, variable, offset, size), source, size);
}

}  // namespace cp::core
