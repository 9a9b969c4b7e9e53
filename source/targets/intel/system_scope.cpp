#include "targets/intel/system_scope.hpp"

#include <algorithm>

#include "policy/spirv/access.hpp"
#include "targets/intel/plain_atomics.hpp"
#include "targets/intel/target.hpp"

namespace cp::intel {
namespace {

using namespace policy::spirv;

// The arguments of Intel's fence builtin: its scope, and what it does to the first-level cache.
struct Fence {
  uint32_t scope;
  uint32_t flush;
};
constexpr Fence release_and_evict{5, 1};
constexpr Fence acquire_and_invalidate{6, 2};

struct Ordering {
  bool releases = false;
  bool acquires = false;
};

// True for DG1 and Alchemist, which would need a system fence and have none. Of the other GPUs, pvc has one,
// and the integrated ones and Xe2 need none.
bool lacks_system_fence(std::string_view target) {
  return std::ranges::any_of(std::array{"acm-", "intel-490", "intel-4f8", "intel-56"},
                             [&](const char* start) { return target.starts_with(start); });
}

// Which operand is the memory's scope. The semantics follow it.
std::optional<size_t> scope_operand(spv::Op op) {
  if (op == spv::OpMemoryBarrier) return 0;
  const bool atomic = (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) ||
                      op == spv::OpAtomicFlagTestAndSet || op == spv::OpAtomicFlagClear ||
                      op == spv::OpAtomicFAddEXT || op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
  return atomic || op == spv::OpControlBarrier ? std::optional<size_t>(1) : std::nullopt;
}

// What an instruction orders at system scope. A scope or order that is no constant counts as the strongest.
Ordering system_ordering(const Index& index, const Instruction& instruction) {
  const std::optional<size_t> scope = scope_operand(instruction.op);
  if (!scope ||
      index.integer(instruction.at(*scope)).value_or(spv::ScopeCrossDevice) != spv::ScopeCrossDevice)
    return {};
  constexpr int64_t both = int64_t{spv::MemorySemanticsAcquireReleaseMask} |
                           int64_t{spv::MemorySemanticsSequentiallyConsistentMask};
  const int64_t semantics = index.integer(instruction.at(*scope + 1)).value_or(both);
  return {
      .releases = instruction.op != spv::OpAtomicLoad && semantics & (both | spv::MemorySemanticsReleaseMask),
      .acquires =
          instruction.op != spv::OpAtomicStore && semantics & (both | spv::MemorySemanticsAcquireMask)};
}

std::string add_fences(const std::string& module, const std::string& name, const std::string& target) {
  const Module input(module, name);
  const Index index(input);
  Module output = input;
  Id builtin = 0;
  const auto call = [&](Fence fence) -> Instruction {
    if (lacks_system_fence(target)) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, name,
           " orders memory at system scope, or at one that is no constant, and ", target,
           " has no fence for that; within one device, use device scope");
    }
    const Id word = output.intern(spv::OpTypeInt, 0, {32, 0});
    const Id nothing = output.intern(spv::OpTypeVoid, 0, {});
    if (!builtin)
      builtin =
          import_function(index, output, cat(builtin_prefix, "fence_global_untyped"), nothing, {word, word});
    const Id scope = output.intern(spv::OpConstant, word, {fence.scope});
    const Id flush = output.intern(spv::OpConstant, word, {fence.flush});
    return {spv::OpFunctionCall, nothing, output.new_id(), {builtin, scope, flush}};
  };
  for (size_t function = 0; function < input.functions.size(); ++function) {
    std::vector<Instruction> body;
    for (const Instruction& instruction : input.functions[function].body) {
      const Ordering ordering = system_ordering(index, instruction);
      if (ordering.releases) body.push_back(call(release_and_evict));
      body.push_back(instruction);
      if (ordering.acquires) body.push_back(call(acquire_and_invalidate));
    }
    output.functions[function].body = std::move(body);
  }
  if (!builtin) return module;
  std::ranges::stable_partition(output.functions, [](const Function& each) { return each.body.empty(); });
  return output.write();
}

}  // namespace

std::string with_system_fences(const std::string& module, const std::string& name,
                               const std::string& target) {
  if (is_ponte_vecchio(target)) return add_fences(with_plain_atomics(module, name), name, target);
  return lacks_system_fence(target) ? add_fences(module, name, target) : module;
}

}  // namespace cp::intel
