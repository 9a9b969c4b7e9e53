#include "harness.hpp"

#include "build/inputs.hpp"

#include <algorithm>
#include <future>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::test {

build::Job job_for(const std::vector<std::string>& sources, const std::vector<std::string>& options,
                   const std::string& policies) {
  build::Job job{"host", {}, options, policy::parse_rules(policies, "test")};
  for (const std::string& source : sources)
    job.units.push_back({cat("unit", job.units.size(), ".cu"), CP_FORMAT_SOURCE, source, {}, options});
  return job;
}

build::Job job_for(cp_format_t format, const std::string& code) {
  return {"host", {{"image", format, code}}};
}

build::Job translated(build::Job job) {
  std::string log;
  return translate(cpu::toolchain(), std::move(job), log);
}

build::Artifact build(const build::Job& job) {
  build::Artifact artifact;
  link(cpu::toolchain(), translated(job), artifact);
  return artifact;
}

void check_fails(const std::function<void()>& action, cp_result_t code,
                 const std::vector<std::string>& parts) {
  try {
    action();
  } catch (const Error& error) {
    INFO(error.what());
    CHECK(error.code() == code);
    for (const std::string& part : parts) CHECK_THAT(error.what(), contains(part));
    return;
  }
  FAIL_CHECK("it succeeded, instead of failing with " << join(parts));
}

Program::Program(const build::Job& job, const std::map<std::string, void*>& addresses)
    : artifact(build(job)), code(cpu::load(artifact, addresses)) {}

const build::KernelInfo& Program::kernel(const std::string& name) const {
  const auto found = std::ranges::find_if(artifact.kernels, [&](const build::KernelInfo& info) {
    return info.symbol == name || policy::display_name(info.symbol) == name;
  });
  INFO(name);
  REQUIRE(found != artifact.kernels.end());
  return *found;
}

void Program::run_packed(const build::KernelInfo& info, const Shape& shape,
                         const std::vector<std::span<const std::byte>>& arguments) const {
  alignas(64) std::array<std::byte, 1024> packed{};
  REQUIRE(arguments.size() == info.parameters.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    REQUIRE(arguments[i].size() == info.parameters[i].size);
    std::ranges::copy(arguments[i], &packed.at(info.parameters[i].offset));
  }
  const cpu::Launch launch{shape.grid, shape.block, shape.shared_bytes, packed.data()};
  const cpu::Entry& entry = code->entry(info.symbol);
  const uint64_t blocks = uint64_t{shape.grid[0]} * shape.grid[1] * shape.grid[2];
  auto other = std::async(std::launch::async, [&] { entry.run(launch, blocks / 2, blocks); });
  entry.run(launch, 0, blocks / 2);
  other.get();
}

std::string machine_code(const build::Artifact& artifact, const std::string& symbol) {
  const std::string text = cpu::toolchain().disassemble(artifact);
  const size_t start = text.find(cat('<', symbol, ">:"));
  REQUIRE(start != std::string::npos);
  return text.substr(start, text.find("\n\n", start) - start);
}

}  // namespace cp::test
