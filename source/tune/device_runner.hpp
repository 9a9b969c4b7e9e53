// cpTune's own way to build, check and time code on a device.
#pragma once

#include <map>

#include "tune/guard.hpp"
#include "tune/runner.hpp"

namespace cp::tune {

class DeviceRunner final : public Runner {
 public:
  explicit DeviceRunner(const Job& job);

  void load(std::span<cp_tune_code_t> codes) override;
  void time(std::span<void* const> handles, bool cold, std::span<double> seconds) override;
  void unload(void* handle) noexcept override;
  void show(const cp_tune_progress_t& progress) override;

  // Leaves the caller's data and the cache as they were. Call it after a failure too.
  void finish();

 private:
  struct Scratch {
    Program program;
    Guard::Instances instances;
  };
  struct Built {
    std::shared_ptr<Scratch> scratch;
    std::vector<Kernel> kernels;  // One for each step.
    std::vector<cp_kernel_handle_t> handles;
    std::string edits;  // What sets its code apart from the images'.
    bool needs_best_effort = false;
  };

  std::vector<std::shared_ptr<Built>> build(std::span<const cp_tune_code_t> codes);
  Built take(const cp_tune_code_t& code, const std::shared_ptr<Scratch>& scratch, const std::string& variant,
             const std::vector<cp_report_entry_t>& report) const;
  void run_reference(const Built& built);
  bool is_right(const Built& built, bool unmodified);
  bool judge(const Built& built, bool reference, bool unmodified);
  double sample(const Built& built, bool cold);
  void reset(const Built& built, bool reference = false);
  void run(const Built& built, bool reference = false);
  void flush_cache();
  void release_cache();
  cp_tune_trial_t trial(const Built& built, bool reference) const;

  const Job& job_;
  Guard guard_;
  std::vector<std::shared_ptr<Scratch>> loading_;  // If a load fails, the queue may still use these.
  std::map<void*, std::shared_ptr<Built>> loaded_;
  std::map<std::string, bool> right_;  // By edits.
  std::optional<Built> last_;          // Reset last. The queue may still be writing its variables.
  std::optional<Buffer<char>> ballast_;
  size_t runs_per_sample_ = 1;
};

}  // namespace cp::tune
