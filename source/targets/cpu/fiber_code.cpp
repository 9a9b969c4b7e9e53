#include "targets/cpu/fiber_code.hpp"

#include <algorithm>

#include "targets/clang/rewriter.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/control_flow.hpp"
#include "targets/cpu/debug_variables.hpp"
#include "targets/cpu/fiber_pauses.hpp"
#include "targets/cpu/private_memory.hpp"

namespace cp::cpu {
namespace {

// The names that a kernel may reach. A call through a pointer may reach any function.
std::set<std::string> reached_by(const std::string& kernel, const llvm::Module& module,
                                 const llvm::References& references) {
  const std::set<std::string> reached = references.from({kernel});
  Strings roots{kernel};
  bool indirect = false;
  for (const llvm::Function& function : module.functions) {
    if (!is_kernel(function)) roots.push_back(function.name);
    indirect |= reached.contains(function.name) &&
                any_instruction(function, [](const llvm::Instruction& each) { return each.is_call("%"); });
  }
  return indirect ? references.from(roots) : reached;
}

// Functions serve several kernels, so %cp.shared is a table with the address of each of the module's
// variables.
SharedAddresses list_shared(const llvm::Module& module, const std::vector<llvm::Global>& shared,
                            Manifest& manifest) {
  SharedAddresses addresses;
  for (size_t index = 0; index < shared.size(); ++index) {
    addresses[shared[index].name] = shared[index].value.empty()
                                        ? "getelementptr i8, ptr %cp.dynamic, i64 0"
                                        : cat("getelementptr inbounds i8, ptr %cp.shared, i64 ", 8 * index);
  }
  const llvm::References references(module);
  for (Manifest::Kernel& kernel : manifest.kernels) {
    const auto reached = reached_by(llvm::name_of('@', kernel.info.symbol), module, references);
    kernel.fibers = true;
    kernel.shared_variables.resize(shared.size());
    for (size_t index = 0; index < shared.size(); ++index) {
      if (!shared[index].value.empty() && reached.contains(shared[index].name))
        kernel.shared_variables[index] = module.layout(shared[index].type).size;
    }
  }
  return addresses;
}

// Defines those of context.hpp's values that the function uses, and looks its shared variables up.
void fetch_used_context(llvm::Function& function) {
  std::set<std::string, std::less<>> used;
  clang::Rewriter::rewrite(function, "shared", [&](const llvm::Instruction& each, clang::Rewriter& out) {
    for_each_use(each, [&](std::string_view name) { used.emplace(name); });
    if (each.opcode != "getelementptr" || each.operands[0].text != "%cp.shared") return out.keep(each);
    out.finish("load ptr, ptr ", out.add(each.text));
  });
  std::string lines;
  if (std::ranges::any_of(used, is_shared_memory)) lines = read_shared_memory();
  for (const Index& index : indices) {
    for (size_t axis = 0; axis < 3; ++axis) {
      if (used.contains(index.value(axis)))
        lines += read_state(index.value(axis), "i32", index.offset + 4 * axis);
    }
  }
  if (!lines.empty() || used.contains("%cp.state"))
    insert_lines(function.blocks[0], 0, cat("%cp.state = call ptr @", state_symbol, "()\n", lines));
}

}  // namespace

void keep_frames(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    if (function.subprogram.empty()) continue;
    const std::string attributes = clang::attributes_of(function, module);
    if (!llvm::has_word(attributes, "alwaysinline")) continue;
    function.suffix = llvm::replace_names(function.suffix, "#", [&](std::string_view group) {
      std::string copy = cat('#', module.attributes.size());
      while (module.attributes.contains(copy)) copy += '0';
      module.attributes[copy] = cat(
          "{ ", llvm::without_words(llvm::inside(module.attributes[std::string(group)]), {"alwaysinline"}),
          " }");
      return copy;
    });
  }
}

void make_fiber_code(llvm::Module& module, const std::vector<llvm::Global>& shared, const DebugOptions& debug,
                     Manifest& manifest) {
  const SharedAddresses addresses = list_shared(module, shared, manifest);
  if (debug.variables) describe_context(module, shared);
  for (llvm::Function& function : module.functions) {
    if (function.blocks.empty()) continue;
    place_local_arrays(function, module, false);
    use_context(function, addresses);
  }
  call_runtime_at_pauses(module);
  for (llvm::Function& function : module.functions) {
    if (function.blocks.empty()) continue;
    fetch_used_context(function);
    function.suffix += R"( uwtable "frame-pointer"="all" "disable-tail-calls"="true")";
    // During a pause, other threads write through their copies of a __restrict__ pointer.
    for (auto& parameter : function.parameters)
      parameter.attributes = llvm::without_words(parameter.attributes, {"noalias"});
    if (!is_kernel(function)) continue;
    function.prefix = "hidden void";
    function.suffix += " noinline";
    for (const char* name : {"state", "shared", "dynamic", "private"})
      function.parameters.push_back({"ptr", "", cat("%cp.given.", name)});
  }
}

}  // namespace cp::cpu
