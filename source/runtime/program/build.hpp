// What a program holds for one device: the status of a call that built for it, and the build that it loaded.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "build/toolchain.hpp"
#include "runtime/program/variable_table.hpp"

namespace cp::runtime {

class Program;

// How one build, compile or link went for one device. It does not change once it is published.
struct BuildStatus {
  BuildStatus(Strings given, std::shared_ptr<const build::Artifact> made,
              const std::optional<Error>& failure);

  std::vector<std::string> options;
  std::shared_ptr<const build::Artifact> artifact;
  cp_result_t result;
  std::string log;

  // The same in the API's terms.
  std::vector<const char*> option_pointers;
  std::vector<cp_report_entry_t> report;
  std::string report_text;
  std::string unmatched_text;
};

// A linked artifact, loaded on one device. It is shared through the context's InFlight, so it outlasts the
// commands that use it, and may outlast its program.
class Build {
 public:
  Build(Program& program, uint32_t device, std::shared_ptr<const BuildStatus> status, std::string key,
        bool cached);

  const BuildStatus& status() const { return *status_; }
  const build::Artifact& artifact() const { return *status_->artifact; }
  const std::string& key() const { return key_; }
  bool cached() const { return cached_; }
  const VariableTable& variables() const { return variables_; }
  const std::vector<cp_kernel_info_t>& kernels() const { return kernels_; }

  // Null if the build has no such kernel.
  const build::KernelInfo* find_kernel(std::string_view symbol) const;

  // These are made when first asked for.
  Function& function(const build::KernelInfo& kernel);
  const std::vector<cp_operand_info_t>& operands();
  const std::string& bundle();
  const std::string& assembly();

 private:
  Function& find_or_load(const build::KernelInfo& kernel);  // With functions_mutex_ held.

  const build::Toolchain& toolchain_;
  std::shared_ptr<const BuildStatus> status_;
  std::string key_;
  bool cached_;
  std::vector<std::shared_ptr<const cp_variable_info_t>> imports_;  // These keep their builds.
  VariableTable variables_;
  std::unique_ptr<Module> module_;  // After the variables, whose storage must outlast its kernels.

  std::deque<std::string> strings_;
  std::deque<std::vector<cp_parameter_info_t>> parameters_;
  std::vector<cp_kernel_info_t> kernels_;
  std::unordered_map<std::string_view, const build::KernelInfo*> by_symbol_;
  std::vector<cp_launch_range_t> ranges_;

  std::mutex functions_mutex_;
  std::map<const build::KernelInfo*, std::unique_ptr<Function>> functions_;

  std::mutex outputs_mutex_;
  std::optional<std::vector<policy::Operand>> surveyed_;
  std::vector<cp_operand_info_t> operands_;
  std::optional<std::string> bundle_;
  std::optional<std::string> assembly_;
};

}  // namespace cp::runtime
