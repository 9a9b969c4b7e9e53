// The way in which code is loaded and timed: the tuner's own, or a caller's.
#pragma once

#include <cp/tune.h>

#include <span>

namespace cp::tune {

// From an arbitrary start.
double steady_seconds();

// Its functions are cp_tune_work_t's callbacks, and throw when they fail.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual void load(std::span<cp_tune_code_t> codes) = 0;
  virtual void time(std::span<void* const> handles, bool cold, std::span<double> seconds) = 0;
  virtual void unload(void* handle) noexcept = 0;
  virtual void show(const cp_tune_progress_t& progress) = 0;
  // Tests have a clock of their own.
  virtual double now() const { return steady_seconds(); }
};

class CallbackRunner final : public Runner {
 public:
  explicit CallbackRunner(const cp_tune_work_t& work) : work_(work) {}

  void load(std::span<cp_tune_code_t> codes) override;
  void time(std::span<void* const> handles, bool cold, std::span<double> seconds) override;
  void unload(void* handle) noexcept override;
  void show(const cp_tune_progress_t& progress) override;

 private:
  cp_tune_work_t work_;
};

// Fails with a callback's result, unless that is success.
void check_callback(cp_result_t result, const char* entry, const char* name);

}  // namespace cp::tune
