#include "targets/spirv/division.hpp"

#include <algorithm>
#include <utility>

#include "ir/spirv/module.hpp"
#include "targets/clang/math_options.hpp"

namespace cp::spirv {
namespace {

constexpr std::string_view approximate_note = "\n; libcp: division may be approximate\n";
constexpr std::string_view exact_note = "\n; libcp: division must be exact\n";

bool relaxes_math(std::string_view option) {
  return is_one_of(option, {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"});
}

// Where the operands of a division or square root of `float` start. Empty for any other instruction.
std::optional<size_t> first_operand(const Index& index, const Instruction& instruction) {
  constexpr uint32_t opencl_sqrt = 61;
  const bool is_root = instruction.op == spv::OpExtInst && instruction.at(1) == opencl_sqrt &&
                       index[instruction.at(0)].string_at(0) == "OpenCL.std";
  if (!is_root && instruction.op != spv::OpFDiv) return std::nullopt;
  const Instruction& type = index[instruction.type];
  if ((type.op == spv::OpTypeVector ? index[type.at(0)] : type).at(0) != 32) return std::nullopt;
  return is_root ? 2 : 0;
}

// The type that has a `double` for each lane of `type`.
Id widened(Module& module, const Instruction& type) {
  module.intern(spv::OpCapability, 0, {spv::CapabilityFloat64});
  const Id scalar = module.intern(spv::OpTypeFloat, 0, {64});
  return type.op == spv::OpTypeVector ? module.intern(spv::OpTypeVector, 0, {scalar, type.at(1)}) : scalar;
}

}  // namespace

std::string division_note(const build::Unit& unit) {
  const clang::MathOptions math(unit.options);
  if (!math.exact_division && !math.exact_root) return std::string(approximate_note);
  const bool asked = std::ranges::any_of(math.given, [](const std::string& option) {
    return option.find("-prec-") != std::string::npos && option.ends_with("=true");
  });
  return std::string(asked || unit.format == CP_FORMAT_SOURCE ? exact_note : "");
}

Division division_of(const build::Job& job) {
  if (std::ranges::count(job.options, exact_division_option)) return Division::exact;
  if (std::ranges::any_of(job.options, relaxes_math)) return Division::approximate;
  Division most = Division::approximate;
  for (const build::Unit& unit : job.units) {
    if (unit.code.ends_with(exact_note)) return Division::exact;
    if (!unit.code.ends_with(approximate_note)) most = Division::usual;
  }
  return most;
}

std::optional<std::string> with_division_in_double(const std::string& module, const std::string& name) {
  const Module input(module, name);
  const Index index(input);
  Module output = input;
  for (Function& function : output.functions) {
    for (Instruction& instruction : std::exchange(function.body, {})) {
      if (const std::optional<size_t> first = first_operand(index, instruction)) {
        Instruction wide{instruction.op, widened(output, index[instruction.type]), output.new_id(),
                         instruction.operands};
        for (Id& operand : std::span(wide.operands).subspan(*first)) {
          function.body.push_back({spv::OpFConvert, wide.type, output.new_id(), {operand}});
          operand = function.body.back().result;
        }
        // A conversion cannot have the operation's decorations, which only permit less exact results.
        std::erase_if(output.globals, [&](const Instruction& global) {
          return global.op == spv::OpDecorate && global.at(0) == instruction.result;
        });
        instruction = {spv::OpFConvert, instruction.type, instruction.result, {wide.result}};
        function.body.push_back(std::move(wide));
      }
      function.body.push_back(std::move(instruction));
    }
  }
  return output.bound == input.bound ? std::nullopt : std::optional(output.write());
}

}  // namespace cp::spirv
