// The variables of one device's build: where each lives, and how it is found.
#pragma once

#include <deque>
#include <functional>
#include <string_view>

#include "runtime/context.hpp"
#include "runtime/program/registrations.hpp"

namespace cp::runtime {

class VariableTable {
 public:
  // Finds a symbol among the variables of the imported programs on the same device; null if none has it.
  using Importer = std::function<const cp_variable_info_t*(const std::string& symbol)>;

  // Matches registrations with the artifact's variables, and finds storage for the external ones.
  VariableTable(const build::Artifact& artifact, const Registrations& registrations, Context& context,
                uint32_t device, const Importer& importer);

  std::map<std::string, void*> external_addresses() const;
  // Learns the addresses of the module's own variables.
  void locate_in(Module& module);

  const std::vector<cp_variable_info_t>& all() const { return variables_; }
  // By symbol or demangled name. Null if there is none; fails if the name has several.
  const cp_variable_info_t* find(std::string_view name) const;
  // The managed variable whose storage holds the address, or null.
  const cp_variable_info_t* find_managed(const void* address) const;

 private:
  static constexpr size_t ambiguous = SIZE_MAX;
  struct Storage {
    size_t size;
    size_t variable;
  };

  void apply(const Registrations::Registered& registered, size_t variable, Context& context, uint32_t device);
  void import(size_t variable, const Importer& importer);

  const build::Artifact& artifact_;
  std::deque<std::string> display_names_;
  std::vector<cp_variable_info_t> variables_;
  std::unordered_map<std::string_view, size_t> by_name_;
  std::map<uintptr_t, Storage> managed_;
  std::vector<HostRange> host_ranges_;
};

}  // namespace cp::runtime
