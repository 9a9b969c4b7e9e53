#include "targets/intel/plain_atomics.hpp"

#include <set>

#include "policy/spirv/access.hpp"

namespace cp::intel {
namespace {

using namespace policy::spirv;

constexpr uint32_t acquire = spv::MemorySemanticsAcquireMask;
constexpr uint32_t release = spv::MemorySemanticsReleaseMask;
constexpr uint32_t sequential = spv::MemorySemanticsSequentiallyConsistentMask;
constexpr uint32_t any_order = acquire | release | sequential | spv::MemorySemanticsAcquireReleaseMask;
constexpr uint32_t global_memory = spv::MemorySemanticsCrossWorkgroupMemoryMask;
constexpr uint32_t all_memory = global_memory | spv::MemorySemanticsWorkgroupMemoryMask;

// The pointers through which a function has atomics that both read and write.
std::set<Id> updated_in(const Index& index, const Function& function) {
  std::set<Id> pointers;
  for (const Instruction& instruction : function.body) {
    const std::optional<Access> access = access_of(index, instruction);
    if (access && access->shape == Access::Shape::atomic) pointers.insert(instruction.at(0));
  }
  return pointers;
}

// The load that starts a compare-exchange loop stays, since its memory needs atomics anyway.
bool needs_rewriting(const Index& index, const Instruction& atomic, const std::set<Id>& updated) {
  if (atomic.op != spv::OpAtomicLoad && atomic.op != spv::OpAtomicStore) return false;
  const spv::StorageClass storage = storage_of(index, atomic.at(0));
  if (storage != spv::StorageClassCrossWorkgroup && storage != spv::StorageClassGeneric) return false;
  return !updated.contains(atomic.at(0)) ||
         index.integer(atomic.at(1)).value_or(spv::ScopeCrossDevice) == spv::ScopeCrossDevice;
}

// Even a relaxed access has one fence, to get past the first-level cache: before a load, and after a store.
// Semantics that are no constant count as the strongest.
void rewrite(const Index& index, const Instruction& atomic, Module& output, std::vector<Instruction>& body) {
  const Id pointer = atomic.at(0);
  const auto order = static_cast<uint32_t>(index.integer(atomic.at(2)).value_or(sequential)) & any_order;
  const auto alignment = static_cast<uint32_t>(index.layout(index.type_of(pointer).at(1)).size);
  const uint32_t operands = spv::MemoryAccessVolatileMask | spv::MemoryAccessAlignedMask;
  const auto fence = [&](uint32_t semantics) {
    const Id word = output.intern(spv::OpTypeInt, 0, {32, 0});
    body.push_back(
        {spv::OpMemoryBarrier, 0, 0, {atomic.at(1), output.intern(spv::OpConstant, word, {semantics})}});
  };
  if (atomic.op == spv::OpAtomicLoad) {
    fence(order & sequential ? sequential | all_memory : acquire | global_memory);
    body.push_back({spv::OpLoad, atomic.type, atomic.result, {pointer, operands, alignment}});
    if (order) fence(acquire | all_memory);
  } else {
    if (order) fence(release | all_memory);
    body.push_back({spv::OpStore, 0, 0, {pointer, atomic.at(3), operands, alignment}});
    fence(order & sequential ? sequential | all_memory : release | global_memory);
  }
}

}  // namespace

std::string with_plain_atomics(const std::string& module, const std::string& name) {
  const Module input(module, name);
  const Index index(input);
  Module output = input;
  bool changed = false;
  for (size_t function = 0; function < input.functions.size(); ++function) {
    const std::set<Id> updated = updated_in(index, input.functions[function]);
    std::vector<Instruction> body;
    for (const Instruction& instruction : input.functions[function].body) {
      if (needs_rewriting(index, instruction, updated)) {
        rewrite(index, instruction, output, body);
        changed = true;
      } else {
        body.push_back(instruction);
      }
    }
    output.functions[function].body = std::move(body);
  }
  return changed ? output.write() : module;
}

}  // namespace cp::intel
