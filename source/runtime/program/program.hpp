// Images, and their state on each device of a context.
#pragma once

#include "runtime/program/answers.hpp"
#include "runtime/program/build.hpp"

namespace cp::runtime {

class Kernel;
class Variable;

class Program final : public Object {
 public:
  using Handle = cp_program_handle_t;

  // One device's state. A rebuild replaces it, so whoever reads it holds a copy.
  struct State {
    std::shared_ptr<const BuildStatus> last;
    std::shared_ptr<const BuildStatus> compiled;
    std::shared_ptr<Build> build;
  };

  Program(Context& context, std::vector<ImageView> images, std::vector<Ref<Program>> parts);
  ~Program() override;

  Context& context() const { return *context_; }
  const Registrations& registrations() const { return registrations_; }
  const std::vector<Ref<Program>>& parts() const { return parts_; }
  std::string label() const override { return context_->label(); }
  std::string name() const;  // Its images', for messages.
  Answers& answers() { return answers_; }

  State snapshot(uint32_t device) const;
  // Fails with NOT_BUILT, naming the devices that are built.
  std::shared_ptr<Build> build_for(uint32_t device) const;
  // Of all devices that have one. Fails with NOT_BUILT if none has.
  std::vector<std::shared_ptr<Build>> builds() const;

  // Makes `status` the device's last. A build, or a compile if `compiled`, also replaces the earlier one.
  void publish(uint32_t device, std::shared_ptr<const BuildStatus> status, bool compiled,
               std::unique_ptr<Build> build);
  // Makes the status of the build that is in place the device's last again.
  void reaffirm(uint32_t device);

  void add_provider(Program& provider);
  // The pointer keeps the build that the variable is in. Null if no provider has it.
  std::shared_ptr<const cp_variable_info_t> find_import(uint32_t device, const std::string& symbol) const;

  // The one object for each symbol. It counts its references in the program.
  Kernel& kernel(const std::string& symbol);
  Variable& variable(const std::string& symbol);

 private:
  std::vector<Ref<Program>> providers() const;
  bool depends_on(const Program& other) const;

  Ref<Context> context_;
  Registrations registrations_;
  std::vector<Ref<Program>> parts_;

  mutable std::mutex mutex_;
  std::vector<Ref<Program>> providers_;
  std::vector<State> states_;
  bool borrows_storage_ = false;  // A build has had a variable that the context cannot keep alive.
  Answers answers_;
  std::unordered_map<std::string, std::unique_ptr<Kernel>> kernels_;
  std::unordered_map<std::string, std::unique_ptr<Variable>> variables_;
};

// A kernel or variable: one symbol on all of a program's devices.
class Symbol : public Object {
 public:
  Symbol(Program& program, std::string symbol)
      : Object(program.features()), program_(program), symbol_(std::move(symbol)) {}

  void retain() noexcept { program_.retain(); }
  void drop() noexcept { program_.drop(); }
  void release() noexcept { program_.release(); }
  Program& program() const { return program_; }
  const std::string& symbol() const { return symbol_; }
  std::string label() const override { return program_.label(); }

  // Fails with NOT_FOUND: other options may have left the symbol out of one device's build.
  [[noreturn]] void refuse_absent(uint32_t device) const;

 private:
  Program& program_;
  std::string symbol_;
};

}  // namespace cp::runtime
