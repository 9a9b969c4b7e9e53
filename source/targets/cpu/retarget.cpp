#include "targets/cpu/retarget.hpp"

#include <algorithm>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/cpu/accesses.hpp"
#include "targets/cpu/architecture.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/debug_lines.hpp"
#include "targets/cpu/division.hpp"
#include "targets/cpu/fiber_code.hpp"
#include "targets/cpu/gpu_only.hpp"
#include "targets/cpu/math_calls.hpp"
#include "targets/cpu/pauses.hpp"
#include "targets/cpu/polls.hpp"
#include "targets/cpu/thread_loops.hpp"
#include "targets/cpu/vectoriser_guards.hpp"

namespace cp::cpu {
namespace {

using Names = std::set<std::string>;

std::string shown(std::string_view name) { return policy::display_name(llvm::symbol_of(name)); }

// The functions, other than kernels, that use indices, shared memory or barriers themselves.
Names context_users(const llvm::Module& module) {
  Names context;
  for (const llvm::Global& global : module.globals) {
    if (global.address_space() == shared_space) context.insert(global.name);
  }
  const auto uses_context = [&](const llvm::Instruction& instruction) {
    bool found = instruction.is_call(index_intrinsic) || is_pause(instruction);
    llvm::for_each_name(instruction.text, "@",
                        [&](std::string_view name) { found |= context.contains(std::string(name)); });
    return found;
  };
  Names users;
  for (const llvm::Function& function : module.functions) {
    if (!is_kernel(function) && any_instruction(function, uses_context)) users.insert(function.name);
  }
  return users;
}

bool intersect(const Names& some, const Names& others) {
  return std::ranges::any_of(some, [&](const std::string& name) { return others.contains(name); });
}

// Inlines each function that may pause or use indices: only a kernel can pause, or read indices cheaply.
llvm::Module inline_context_users(llvm::Module module, const Clang& clang) {
  Names users = context_users(module);
  Names communicating;
  for (const llvm::Function& function : module.functions) {
    if (!is_kernel(function) && may_communicate(function)) communicating.insert(function.name);
  }
  const llvm::References references(module);
  for (const llvm::Function& function : module.functions) {
    if (is_kernel(function) || !intersect(references.from({function.name}), communicating)) continue;
    if ((effects_of(function, module) & (reads_volatile | writes_volatile)) != 0 ||
        may_wait(function, module))
      users.insert(function.name);
  }
  if (users.empty()) return module;
  for (llvm::Function& function : module.functions) {
    if (!is_kernel(function) && !function.blocks.empty() &&
        intersect(references.from({function.name}), users)) {
      function.suffix = "convergent nounwind alwaysinline";
    }
  }
  return merge({llvm::parse(module.name, clang.inline_calls(print(module)))}, true);
}

// Says what would need a pause in a function that is not a kernel, and so cannot have one. Empty if nothing.
std::string_view why_it_must_pause(const llvm::Function& function, const llvm::Module& module) {
  if (any_instruction(function, is_pause)) return "has a barrier or a warp function";
  if (!may_communicate(function)) return {};
  if (exchanges_through_volatile(function, module)) return "passes values through a volatile array";
  return waits_for_write(function, module) ? "waits in a loop for a write" : "";
}

void check_pauses(const llvm::Module& module) {
  for (const llvm::Function& function : module.functions) {
    if (const std::string_view why = is_kernel(function) ? "" : why_it_must_pause(function, module);
        !why.empty()) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, shown(function.name), ' ', why,
           ", and is reached through recursion or a function pointer, where the host cannot switch threads "
           "unless it builds with -G");
    }
  }
}

std::vector<build::VariableInfo> list_variables(llvm::Module& module,
                                                const std::vector<std::string>& managed) {
  std::vector<build::VariableInfo> variables;
  for (llvm::Global& global : module.globals) {
    if (!is_variable(global)) continue;
    build::VariableInfo variable{llvm::symbol_of(global.name), module.layout(global.type).size,
                                 is_constant(global), global.value.empty()};
    if (!variable.external && policy::is_listed(managed, variable.symbol)) {
      variable.external = true;
      variable.initialised = !llvm::is_zero(global.value);
      global.prefix = "external";
      global.value.clear();
    }
    variables.push_back(std::move(variable));
  }
  return variables;
}

build::KernelInfo describe(const llvm::Function& kernel, const llvm::Module& module) {
  build::KernelInfo info{llvm::symbol_of(kernel.name)};
  uint64_t end = 0;
  for (const auto& parameter : kernel.parameters) {
    const std::string_view type = value_type(parameter);
    llvm::Layout layout = module.layout(type.empty() ? parameter.type : type);
    if (!type.empty()) layout.alignment = llvm::alignment_in(parameter.attributes, layout.alignment);
    const uint64_t offset = llvm::round_up(end, layout.alignment);
    end = offset + layout.size;
    if (end > UINT16_MAX) {
      fail(CP_RESULT_ERROR_BUILD_FAILED, "the parameters of ", shown(kernel.name), " take more than ",
           UINT16_MAX, " bytes");
    }
    const std::string name = parameter.named ? llvm::symbol_of(parameter.name) : "";
    info.parameters.push_back({name.starts_with('-') ? "" : name.substr(0, name.find('.')),
                               static_cast<uint32_t>(offset), static_cast<uint32_t>(layout.size)});
  }
  return info;
}

struct SharedLayout {
  SharedAddresses addresses;
  uint64_t size = 0;

  void add(const std::vector<llvm::Global>& variables, const Names& used, const llvm::Module& module) {
    for (const llvm::Global& variable : variables) {
      if (!used.contains(variable.name) || addresses.contains(variable.name)) continue;
      const uint64_t alignment = llvm::alignment_in(variable.suffix, 16);
      if (alignment > memory_alignment) {
        fail(CP_RESULT_ERROR_UNSUPPORTED, "the host aligns shared memory to at most ", memory_alignment,
             " bytes, and ", shown(variable.name), " asks for ", alignment);
      }
      if (variable.value.empty()) {
        addresses[variable.name] = "getelementptr i8, ptr %cp.dynamic, i64 0";
        continue;
      }
      // An array of 64 bytes or more starts a cache line, for the sake of vector accesses.
      const uint64_t bytes = module.layout(variable.type).size;
      size = llvm::round_up(size, std::max<uint64_t>(alignment, bytes >= 64 ? 64 : 1));
      addresses[variable.name] = cat("getelementptr inbounds i8, ptr %cp.shared, i64 ", size);
      size += bytes;
    }
  }
};

std::string in_one_address_space(std::string_view text) {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(text, '"')) {
    std::string& code = pieces.emplace_back(piece);
    if (pieces.size() % 2 == 0) continue;
    for (size_t at = 0; (at = code.find("addrspacecast ", at)) != std::string::npos; ++at) {
      if (at == 0 || code[at - 1] == ' ' || code[at - 1] == '(')
        code.replace(at, std::size("addrspacecast") - 1, "bitcast");
    }
    for (size_t at = 0; (at = code.find("addrspace(", at)) != std::string::npos;) {
      code.erase(at, code.find(')', at) - at + 1);
    }
  }
  return join(pieces, "\"");
}

// Removes all that is particular to the GPU: its target, attributes, traps and address spaces.
void make_portable(llvm::Module& module) {
  module.header.clear();
  for (auto& [name, group] : module.attributes) {
    const std::string kept =
        llvm::without_words(llvm::inside(group), {"convergent", "\"target-cpu\"", "\"target-features\""});
    group = cat("{ nounwind ", kept, " }");
  }
  for (llvm::Function& function : module.functions) {
    if (!function.blocks.empty())
      function.suffix = cat(llvm::without_words(function.suffix, {"convergent"}), ' ', host_attributes);
    for_each_instruction(function, [](llvm::Instruction& instruction) {
      if (instruction.callee == "@llvm.trap") {
        const std::string location = instruction.location;
        instruction = llvm::Instruction(cat("call void @", fault_symbol, "(ptr null, ptr null, i32 0)"));
        instruction.location = location;
      }
    });
  }
  module.declare(cat("declare void @", fault_symbol, "(ptr, ptr, i32) cold noreturn"));
  module.declare(cat("declare ptr @", state_symbol, "()"));
  module = llvm::parse(module.name, in_one_address_space(print(module)));
}

// Whether a kernel that reaches these functions and globals may call one of the context's `users`.
bool shares_state(const Names& reached, const llvm::References& references, const Names& users) {
  const bool indirect = std::ranges::any_of(reached, [&](const std::string& name) {
    const llvm::Function* function = references.function(name);
    return function && any_instruction(*function, [](const auto& each) { return each.is_call("%"); });
  });
  return indirect ? !users.empty() : intersect(reached, users);
}

std::vector<llvm::Global> take_shared_variables(llvm::Module& module) {
  std::vector<llvm::Global> shared;
  const auto is_shared = [](const llvm::Global& global) { return global.address_space() == shared_space; };
  std::ranges::copy_if(module.globals, std::back_inserter(shared), is_shared);
  std::erase_if(module.globals, is_shared);
  return shared;
}

Manifest::Kernel describe(const llvm::Function& kernel, const SharedLayout& layout,
                          const llvm::Module& module) {
  if (layout.size > max_shared_bytes) {
    fail(CP_RESULT_ERROR_BUILD_FAILED, "kernel ", shown(kernel.name), " uses ", layout.size,
         " bytes of shared memory; the host has ", max_shared_bytes);
  }
  return {describe(kernel, module), layout.size};
}

HostCode for_fibers(llvm::Module module, const std::vector<std::string>& managed, const Clang& clang) {
  refuse_gpu_only_code(module);
  Manifest manifest{clang.architecture(), {}, list_variables(module, managed)};
  const std::vector<llvm::Global> shared = take_shared_variables(module);
  make_portable(module);
  call_own_mathematics(module, x86_level(clang.architecture()));
  const llvm::References references(module);
  for (const llvm::Function& function : module.functions) {
    if (!is_kernel(function)) continue;
    SharedLayout layout;
    layout.add(shared, references.from({function.name}), module);
    manifest.kernels.push_back(describe(function, layout, module));
  }
  make_fiber_code(module, shared, clang.debug(), manifest);
  replace_divisions(module);
  return {std::move(module), std::move(manifest)};
}

}  // namespace

HostCode retarget(llvm::Module module, const std::vector<std::string>& managed, const Clang& clang) {
  if (clang.debug().fibers()) return for_fibers(std::move(module), managed, clang);
  drop_local_variables(module);
  module = inline_context_users(std::move(module), clang);
  refuse_gpu_only_code(module);
  check_pauses(module);
  Manifest manifest{clang.architecture(), {}, list_variables(module, managed)};
  const Names users = context_users(module);
  const std::vector<llvm::Global> shared = take_shared_variables(module);
  make_portable(module);
  call_own_mathematics(module, x86_level(clang.architecture()));

  // Out-of-line functions serve several kernels, so their shared variables come first in each layout.
  SharedLayout common;
  const llvm::References references(module);
  common.add(shared, references.from({users.begin(), users.end()}), module);
  std::vector<std::pair<llvm::Function, bool>> kernels;
  for (const llvm::Function& function : module.functions) {
    if (!is_kernel(function)) continue;
    const Names reached = references.from({function.name});
    auto& [kernel, shares] = kernels.emplace_back(function, shares_state(reached, references, users));
    SharedLayout layout = shares ? common : SharedLayout();
    layout.add(shared, reached, module);
    manifest.kernels.push_back(describe(kernel, layout, module));
    use_context(kernel, layout.addresses);
  }
  std::erase_if(module.functions, is_kernel);
  for (llvm::Function& function : module.functions) {
    if (!users.contains(function.name)) continue;
    use_context(function, common.addresses);
    fetch_context(function);
  }
  for (size_t i = 0; i < kernels.size(); ++i) {
    manifest.kernels[i].private_bytes =
        add_thread_loops(module, kernels[i].first, kernels[i].second, x86_level(clang.architecture()));
  }
  replace_divisions(module);
  hide_narrow_indices(module);
  return {std::move(module), std::move(manifest)};
}

}  // namespace cp::cpu
