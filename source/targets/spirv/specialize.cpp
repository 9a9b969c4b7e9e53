#include "targets/spirv/specialize.hpp"

#include <cstring>

#include "ir/spirv/module.hpp"

namespace cp::spirv {

Specializer::Specializer(const std::vector<build::Constant>& constants) {
  for (const auto& [id, bytes] : constants) values_[id] = bytes;
}

std::string Specializer::apply(const std::string& module, const std::string& name) {
  if (values_.empty()) return module;
  Module parsed(module, name);
  const Index index(parsed);
  for (Instruction& constant : parsed.globals) {
    const bool is_bool = constant.op == spv::OpSpecConstantTrue || constant.op == spv::OpSpecConstantFalse;
    if (!is_bool && constant.op != spv::OpSpecConstant) continue;
    const Instruction* decoration = index.decoration(constant.result, spv::DecorationSpecId);
    if (!decoration) continue;
    found_.insert(decoration->at(2));
    const auto given = values_.find(decoration->at(2));
    if (given == values_.end()) continue;
    const auto& [id, bytes] = *given;
    const size_t size = is_bool ? 1 : index[constant.type].at(0) / 8;
    if (bytes.size() != size) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the specialization constant ", id, " has ", size,
           " bytes, not ", bytes.size());
    }
    if (is_bool) {
      constant.op = bytes[0] ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse;
    } else {
      constant.operands.assign((size + 3) / 4, 0);
      std::memcpy(constant.operands.data(), bytes.data(), size);
    }
  }
  return parsed.write();
}

void Specializer::require_all_found() const {
  for (const auto& [id, bytes] : values_) {
    if (found_.contains(id)) continue;
    fail(CP_RESULT_ERROR_NOT_FOUND, "the program uses no specialization constant ", id, "; it has ",
         found_.empty() ? "none" : join(found_));
  }
}

}  // namespace cp::spirv
