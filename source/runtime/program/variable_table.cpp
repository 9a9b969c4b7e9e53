#include "runtime/program/variable_table.hpp"

#include "policy/syntax/names.hpp"
#include "runtime/memory/ranges.hpp"
#include "support/api/names.hpp"

namespace cp::runtime {
namespace {

const char* name_of(cp_variable_kind_t kind) { return enum_name("cp_variable_kind_t", kind); }

bool lives_outside(cp_variable_kind_t kind) {
  return kind == CP_VARIABLE_KIND_HOST || kind == CP_VARIABLE_KIND_MANAGED;
}

void require_fit(const cp_registered_variable_t& record, const build::VariableInfo& built) {
  const std::string_view name = record.name;
  if (built.size && built.size != record.size) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", name, "' is registered with ", record.size,
         " bytes, but has ", built.size, " in the image");
  }
  if (built.constant != (record.kind == CP_VARIABLE_KIND_CONSTANT)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", name, "' is registered as ", name_of(record.kind),
         ", but the image has it in ", built.constant ? "constant" : "global", " memory");
  }
  if (lives_outside(record.kind) && !built.external) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "'", name, "' is registered as ", name_of(record.kind),
         ", but the image defines it, so kernels would use a copy; declare it extern");
  }
  if (built.initialised && record.kind == CP_VARIABLE_KIND_MANAGED && !record.has_initial_value) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the image initialises the managed variable '", name,
         "', whose storage belongs to its registration; give the value there, as initial_value");
  }
}

}  // namespace

VariableTable::VariableTable(const build::Artifact& artifact, const Registrations& registrations,
                             Context& context, uint32_t device, const Importer& importer)
    : artifact_(artifact) {
  for (const build::VariableInfo& built : artifact.variables) {
    by_name_.emplace(built.symbol, variables_.size());
    variables_.push_back({.symbol = built.symbol.c_str(),
                          .name = built.symbol.c_str(),
                          .kind = built.constant ? CP_VARIABLE_KIND_CONSTANT : CP_VARIABLE_KIND_DEVICE,
                          .size = built.size});
  }
  for (size_t i = 0; i < variables_.size(); ++i) {
    std::string name = policy::display_name(variables_[i].symbol);
    if (name == variables_[i].symbol) continue;
    variables_[i].name = display_names_.emplace_back(std::move(name)).c_str();
    const auto [entry, added] = by_name_.emplace(variables_[i].name, i);
    if (!added && entry->second != ambiguous && variables_[entry->second].symbol != entry->first)
      entry->second = ambiguous;
  }
  for (const auto& [address, registered] : registrations.variables()) {
    // The optimiser may have removed a registered variable. That is no error until someone looks it up.
    if (const cp_variable_info_t* found = find(registered.record->name)) {
      apply(registered, found - variables_.data(), context, device);
    }
  }
  for (size_t i = 0; i < variables_.size(); ++i) {
    if (!artifact.variables[i].external || variables_[i].address) continue;
    if (context.device(device).offline()) {
      variables_[i].imported = !lives_outside(variables_[i].kind);
    } else {
      import(i, importer);
    }
  }
}

void VariableTable::apply(const Registrations::Registered& registered, size_t variable, Context& context,
                          uint32_t device) {
  const cp_registered_variable_t& record = *registered.record;
  cp_variable_info_t& info = variables_[variable];
  require_fit(record, artifact_.variables[variable]);
  if (info.host_address) {
    if (!lives_outside(record.kind) && !lives_outside(info.kind))
      return;  // A second host address for the same device storage.
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", record.name, "' is registered at both ", info.host_address,
         " and ", record.host_address, ", but can have only one storage");
  }
  info.kind = record.kind;
  info.size = record.size;
  info.host_address = record.host_address;
  const Device& target = context.device(device);
  if (target.offline()) return;

  if (record.kind == CP_VARIABLE_KIND_MANAGED) {
    target.require(bit(CP_FEATURE_MANAGED_VARIABLES));
    check_service(loader->get_managed(registered.view, registered.index, handle_of(context), &info.address),
                  record.name);
    info.memory = CP_MEMORY_KIND_MANAGED;
    managed_.emplace(address_of(info.address), Storage{info.size, variable});
  } else if (record.kind == CP_VARIABLE_KIND_HOST) {
    target.require(bit(CP_FEATURE_HOST_VARIABLES));
    info.address = record.host_address;
    if (!target.has(CP_FEATURE_PAGEABLE_ACCESS))
      host_ranges_.emplace_back(context.runtime(device), info.address, info.size);
    info.memory = context.memory().describe(info.address).kind;
  }
}

void VariableTable::import(size_t variable, const Importer& importer) {
  const build::VariableInfo& built = artifact_.variables[variable];
  cp_variable_info_t& info = variables_[variable];
  const cp_variable_info_t* provided = importer(built.symbol);
  if (!provided) {
    fail(CP_RESULT_ERROR_BUILD_FAILED, "the variable '", info.name,
         "' is declared, but no image defines it, it is not registered as a host or managed variable, and no "
         "imported program that is built for this device has it");
  }
  if (built.constant || provided->kind == CP_VARIABLE_KIND_CONSTANT) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the constant variable '", info.name,
         "' cannot be imported, since each binary has its own constant memory; link the images instead");
  }
  if (info.size && info.size != provided->size) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", info.name, "' is declared with ", info.size,
         " bytes, but the imported one has ", provided->size);
  }
  info.kind = provided->kind;
  info.memory = provided->memory;
  info.size = provided->size;
  info.address = provided->address;
  if (!info.host_address) info.host_address = provided->host_address;
  info.imported = true;
}

std::map<std::string, void*> VariableTable::external_addresses() const {
  std::map<std::string, void*> addresses;
  for (size_t i = 0; i < variables_.size(); ++i) {
    if (artifact_.variables[i].external) addresses.emplace(variables_[i].symbol, variables_[i].address);
  }
  return addresses;
}

void VariableTable::locate_in(Module& module) {
  for (size_t i = 0; i < variables_.size(); ++i) {
    if (artifact_.variables[i].external) {
      variables_[i].mechanism = module.binding();
    } else {
      variables_[i].address = module.variable(artifact_.variables[i].symbol);
    }
  }
}

const cp_variable_info_t* VariableTable::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  if (found->second != ambiguous) return &variables_[found->second];
  std::vector<const char*> symbols;
  for (const cp_variable_info_t& info : variables_) {
    if (info.name == name) symbols.push_back(info.symbol);
  }
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", name, "' names several variables; use one of the symbols ",
       join(symbols));
}

const cp_variable_info_t* VariableTable::find_managed(const void* address) const {
  const auto found = find_overlap(managed_, address_of(address));
  return found == managed_.end() ? nullptr : &variables_[found->second.variable];
}

}  // namespace cp::runtime
