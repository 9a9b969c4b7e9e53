// Builds and runs kernels through the host's toolchain, with no adapter around it.
#pragma once

#include <functional>
#include <span>

#include "catch.hpp"
#include "targets/cpu/code.hpp"

namespace cp::test {

// The units are named unit0.cu, unit1.cu and so on.
build::Job job_for(const std::vector<std::string>& sources, const std::vector<std::string>& options = {},
                   const std::string& policies = "");
build::Job job_for(cp_format_t format, const std::string& code);
build::Job translated(build::Job job);
build::Artifact build(const build::Job& job);

// Checks that `action` fails with `code` and a message that has each of `parts`.
void check_fails(const std::function<void()>& action, cp_result_t code,
                 const std::vector<std::string>& parts);

struct Shape {
  std::array<uint32_t, 3> grid{1, 1, 1};
  std::array<uint32_t, 3> block{1, 1, 1};
  uint32_t shared_bytes = 0;
};

inline Shape line_of(uint32_t blocks, uint32_t threads, uint32_t shared_bytes = 0) {
  return {{blocks, 1, 1}, {threads, 1, 1}, shared_bytes};
}

class Program {
 public:
  explicit Program(const build::Job& job, const std::map<std::string, void*>& addresses = {});

  // `name` is a symbol, or a name as the source has it.
  const build::KernelInfo& kernel(const std::string& name) const;

  template <class... Arguments>
  void run(const std::string& name, const Shape& shape, const Arguments&... arguments) const {
    run_packed(kernel(name), shape, {std::as_bytes(std::span(&arguments, 1))...});
  }

  template <class Type>
  Type& variable(const std::string& symbol) const {
    return *static_cast<Type*>(code->variable(symbol));
  }

  build::Artifact artifact;
  std::unique_ptr<cpu::Code> code;

 private:
  void run_packed(const build::KernelInfo& info, const Shape& shape,
                  const std::vector<std::span<const std::byte>>& arguments) const;
};

// The disassembly of one function.
std::string machine_code(const build::Artifact& artifact, const std::string& symbol);

// `count` values of a function of the index.
template <class Function>
auto table(int count, Function function) {
  std::vector<decltype(function(0))> values(count);
  for (int i = 0; i < count; ++i) values[i] = function(i);
  return values;
}

}  // namespace cp::test
