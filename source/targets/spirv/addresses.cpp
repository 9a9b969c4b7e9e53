// Two tools silently miscompile addresses in initial values:
//
// - llvm-spirv 19 writes an offset in bytes as an index on the variable's own pointer, so a driver multiplies
//   it by the size of the variable. The pointer must first become one to bytes.
// - Intel's compiler stores null for an offset from a generic pointer. The offset must come first, and the
//   conversion to a generic pointer last.
#include "targets/spirv/addresses.hpp"

#include <utility>

#include "ir/spirv/module.hpp"

namespace cp::spirv {
namespace {

bool computes(const Instruction& constant, spv::Op op) {
  return constant.op == spv::OpSpecConstantOp && constant.at(0) == op;
}

bool is_offset(const Instruction& constant) {
  return computes(constant, spv::OpPtrAccessChain) || computes(constant, spv::OpInBoundsPtrAccessChain) ||
         computes(constant, spv::OpAccessChain) || computes(constant, spv::OpInBoundsAccessChain);
}

// Writes a module's globals anew, in order, so that what it adds comes before its use.
class Rewriter {
 public:
  explicit Rewriter(Module& module) : module_(module) {}

  void run() {
    for (Instruction& global : std::exchange(module_.globals, {})) {
      if (is_offset(global) || computes(global, spv::OpBitcast)) rewrite(global);
      add(std::move(global));
    }
  }

 private:
  // An empty instruction for an id that is not defined yet.
  Instruction definition(Id id) const {
    const auto found = places_.find(id);
    return found == places_.end() ? Instruction{} : module_.globals[found->second];
  }

  Id add(Instruction global) {
    if (global.result) places_[global.result] = module_.globals.size();
    return module_.globals.emplace_back(std::move(global)).result;
  }

  // Always declares a new pointer type: SPIR-V allows duplicates, and an equal one may come only later.
  Id pointer_type(uint32_t storage, Id pointee) {
    return add({spv::OpTypePointer, 0, module_.new_id(), {storage, pointee}});
  }

  Id cast(Id pointer, uint32_t storage, Id pointee) {
    if (definition(definition(pointer).type).operands == Words{storage, pointee}) return pointer;
    const Id type = pointer_type(storage, pointee);
    return add({spv::OpSpecConstantOp, type, module_.new_id(), {spv::OpBitcast, pointer}});
  }

  void rewrite(Instruction& constant) {
    const Instruction base = definition(constant.at(1));
    const Instruction base_type = definition(base.type);
    const Instruction own_type = definition(constant.type);
    if (base_type.op != spv::OpTypePointer || own_type.op != spv::OpTypePointer) return;
    const bool generic = computes(base, spv::OpPtrCastToGeneric);
    const Id source = generic ? base.at(1) : base.result;
    const Instruction source_type = definition(definition(source).type);
    if (source_type.op != spv::OpTypePointer) return;
    const uint32_t storage = source_type.at(0);
    // With a single index, a pointer's access chain steps over what its result points to.
    const bool steps = constant.operands.size() == 3 && (computes(constant, spv::OpPtrAccessChain) ||
                                                         computes(constant, spv::OpInBoundsPtrAccessChain));
    constant.operands[1] = cast(source, storage, (steps ? own_type : base_type).at(1));
    if (!generic) return;
    const Id type = pointer_type(storage, own_type.at(1));
    const Id specific = add({spv::OpSpecConstantOp, type, module_.new_id(), constant.operands});
    constant.operands = {spv::OpPtrCastToGeneric, specific};
  }

  Module& module_;
  std::unordered_map<Id, size_t> places_;
};

}  // namespace

std::string with_sound_addresses(std::string module, const std::string& name) {
  Module code(module, name);
  const Id bound = code.bound;
  Rewriter(code).run();
  return code.bound == bound ? std::move(module) : code.write();
}

}  // namespace cp::spirv
