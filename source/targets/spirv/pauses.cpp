#include "targets/spirv/pauses.hpp"

#include <algorithm>
#include <array>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/clang/rewriter.hpp"
#include "targets/spirv/device/protocol.h"
#include "targets/spirv/divergence.hpp"
#include "targets/spirv/faults.hpp"
#include "targets/spirv/markers.hpp"
#include "targets/spirv/signals.hpp"
#include "targets/spirv/source_unit.hpp"
#include "targets/spirv/turns.hpp"

namespace cp::spirv {
namespace {

// The functions of device/ that kernels come to call.
constexpr std::string_view device_functions[] = {
    "declare spir_func i32 @__cp_print(ptr addrspace(4), ptr addrspace(4), i32, i64)",
    "declare spir_func void @__cp_report_fault(ptr addrspace(4), ptr addrspace(4), ptr addrspace(4), i32)",
    "declare spir_func i32 @__cp_exchange_values(i32, i32, i32, i32) convergent",
    "declare spir_func void @__cp_start_rounds() convergent",
    "declare spir_func i64 @__cp_meet_at_barriers(i32, i32, i32, i32, i32, i32) convergent",
    "declare spir_func i64 @__cp_meet(i32, i32, i32, i32, i32, i32) convergent"};

// For the work-group, ordering both ways all local and global memory.
constexpr std::string_view barrier_call =
    "call spir_func void @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 776)";

// A turn at the start of a loop, which keeps lanes from starting a round of it before all have ended the
// last.
constexpr std::string_view loop_turn_function = "@__cp_loop_turn";

// A thread's variables in a kernel that runs in rounds. The first five say what it waits for, and the last
// where it goes in the next round: 0 if it stays.
constexpr const char* variables[] = {"%cp.place",  "%cp.wait",   "%cp.mask",  "%cp.value",
                                     "%cp.source", "%cp.result", "%cp.round", "%cp.target"};
constexpr std::string_view resume_label = "%cp.resume.";

std::optional<Wait> wait_of(const llvm::Instruction& call) {
  static constexpr std::pair<std::string_view, Wait> waits[] = {
      {"@__cp_barrier", Wait::barrier}, {turn_function, Wait::turn},
      {loop_turn_function, Wait::turn}, {"@__cp_warp_active", Wait::active},
      {"@__cp_warp_sync", Wait::sync},  {"@__cp_warp_shuffle", Wait::shuffle},
      {"@__cp_warp_add", Wait::add},    {"@__cp_warp_min", Wait::min},
      {"@__cp_warp_max", Wait::max},    {"@__cp_warp_and", Wait::bit_and},
      {"@__cp_warp_or", Wait::bit_or},  {"@__cp_warp_xor", Wait::bit_xor},
      {"@__cp_warp_equal", Wait::equal}};
  for (const auto& [name, wait] : waits) {
    if (call.callee == name) return wait;
  }
  return std::nullopt;
}

bool is_pause(const llvm::Instruction& instruction) { return wait_of(instruction).has_value(); }
bool is_kernel(const llvm::Function& function) { return llvm::has_word(function.prefix, "spir_kernel"); }

std::string argument(const llvm::Instruction& call, size_t index) {
  return index < call.operands.size() ? call.operands[index].text : "0";
}

std::string store(const auto& value, std::string_view variable) {
  return cat("store i32 ", value, ", ptr ", variable, ", align 4\n");
}

// Replaces a pause that all threads of a block reach together.
void pause_in_place(llvm::Instruction& call) {
  const Wait wait = *wait_of(call);
  call = llvm::Instruction(call.type == "void"
                               ? std::string(barrier_call)
                               : cat(call.result, " = call spir_func i32 @__cp_exchange_values(i32 ",
                                     static_cast<unsigned>(wait), ", i32 ", argument(call, 0), ", i32 ",
                                     argument(call, 1), ", i32 ", argument(call, 2), ')'));
}

// For each block, whether it runs in rounds: it has a pause that cannot stay in place, or follows one.
std::vector<bool> blocks_in_rounds(const llvm::Function& kernel, const llvm::Module& module,
                                   const llvm::ControlFlow& flow) {
  const llvm::Divergence divergence = divergence_of(kernel, module, flow);
  // PoCL 7.1 miscomputes warp functions in place under a condition, even one that all threads share.
  std::vector<bool> always(flow.exit);
  for (size_t block = 0; block != flow.exit; block = flow.join[block]) always[block] = true;
  std::vector<size_t> starts;
  for (size_t block = 0; block < flow.exit; ++block) {
    const auto starts_rounds = [&](const llvm::Instruction& call) {
      return is_pause(call) &&
             (divergence.is_divergent(block) || (!always[block] && *wait_of(call) > Wait::sync));
    };
    if (std::ranges::any_of(kernel.blocks[block].instructions, starts_rounds)) starts.push_back(block);
  }
  std::vector<bool> in_rounds(flow.exit);
  for (const size_t block : flow.reach(starts, [](size_t) { return false; })) in_rounds[block] = true;
  return in_rounds;
}

void add_loop_turns(llvm::Function& kernel, const llvm::Loops& loops) {
  const auto has_turn = [&](size_t block) {
    return std::ranges::any_of(kernel.blocks[block].instructions, [](const llvm::Instruction& call) {
      return wait_of(call) == Wait::turn || wait_of(call) == Wait::active;
    });
  };
  for (const llvm::Loops::Loop& loop : loops.list) {
    llvm::Block& header = kernel.blocks[loop.header];
    if (loop.blocks.size() > 1 && std::ranges::any_of(loop.blocks, has_turn))
      insert_lines(header, count_phis(header), cat("call spir_func void ", loop_turn_function, "()"));
  }
}

// Ends a block at each pause. The thread notes there what it waits for, and the next block is where it
// resumes. Places are numbered in the order in which the lanes of a GPU's warp go through the code.
void split_at_pauses(llvm::Function& kernel, const llvm::Loops& loops) {
  struct Pause {
    llvm::Loops::Place place;
    size_t block;
    size_t at;
  };
  std::vector<Pause> pauses;
  for (size_t block = 0; block < kernel.blocks.size(); ++block) {
    auto& instructions = kernel.blocks[block].instructions;
    // These say nothing true of a thread that leaves and comes back.
    std::erase_if(instructions,
                  [](const llvm::Instruction& call) { return call.is_call("@llvm.lifetime."); });
    for (size_t at = 0; at < instructions.size(); ++at) {
      if (!is_pause(instructions[at])) continue;
      const bool ends_loop = instructions[at].callee == loop_turn_function;
      pauses.push_back({ends_loop ? loops.end_of_loop(block) : loops.place(block), block, at});
      pauses.back().place.push_back(at);
    }
  }
  std::map<llvm::Loops::Place, size_t> numbers;
  for (const Pause& pause : pauses) numbers[pause.place];
  for (size_t next = 0; auto& [place, number] : numbers) number = ++next;

  for (auto pause = pauses.rbegin(); pause != pauses.rend(); ++pause) {
    const size_t number = numbers[pause->place];
    kernel.split_block(pause->block, pause->at, cat(resume_label, number));
    llvm::Block& resumed = kernel.blocks[pause->block + 1];
    const llvm::Instruction call = resumed.instructions[0];
    resumed.instructions.erase(resumed.instructions.begin());
    if (!call.result.empty())
      insert_lines(resumed, 0, cat(call.result, " = load i32, ptr %cp.result, align 4"));
    insert_lines(kernel.blocks[pause->block], pause->at,
                 store(number, "%cp.place") + store(static_cast<unsigned>(*wait_of(call)), "%cp.wait") +
                     store(argument(call, 0), "%cp.mask") + store(argument(call, 1), "%cp.value") +
                     store(argument(call, 2), "%cp.source"));
  }
  std::string start;
  for (const char* variable : variables) start += cat(variable, " = alloca i32, align 4\n");
  for (const char* variable : variables) start += store(0, variable);
  insert_lines(kernel.blocks[0], 0, start + "call spir_func void @__cp_start_rounds()");
}

// Whether the kernel reaches a barrier or group function of OpenCL C or SPIR-V, which every thread must call.
bool waits_by_itself(const llvm::Function& kernel, const llvm::Module& module) {
  const llvm::References references(module);
  return std::ranges::any_of(references.from({kernel.name}), [&](const std::string& name) {
    const llvm::Function* function = references.function(name);
    return function && function->blocks.empty() && !name.starts_with("@__cp_") &&
           std::ranges::any_of(
               std::array{"barrier", "ControlBarrier", "work_group_", "sub_group_", "__spirv_Group"},
               [&](const char* part) { return name.find(part) != std::string::npos; });
  });
}

// Returns whether the kernel runs in rounds.
bool replace_in_kernel(llvm::Function& kernel, llvm::Module& module) {
  const bool has_own_barriers = waits_by_itself(kernel, module);
  const auto refuse = [&](const char* cause) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "'", policy::display_name(llvm::symbol_of(kernel.name)),
         "' cannot be built for SPIR-V: it ", cause,
         ", and all its threads must reach a barrier in OpenCL C, in SPIR-V or in a recursive function");
  };
  if (has_own_barriers && any_instruction(kernel, is_fault)) refuse("can trap");
  report_faults(kernel, module);
  if (is_from_source(kernel, module)) {
    mark_turns(kernel, module);
    const auto is_for_warp = [](const llvm::Instruction& call) { return wait_of(call) > Wait::barrier; };
    if (!has_own_barriers && any_instruction(kernel, is_for_warp)) mark_signals(kernel, module, is_pause);
  }
  if (!any_instruction(kernel, is_pause)) return false;
  const llvm::ControlFlow flow(kernel);
  const std::vector<bool> in_rounds = blocks_in_rounds(kernel, module, flow);
  bool passes_values = false;
  for (size_t block = 0; block < flow.exit; ++block) {
    for (llvm::Instruction& call : kernel.blocks[block].instructions) {
      if (!is_pause(call)) continue;
      passes_values |= *wait_of(call) > (in_rounds[block] ? Wait::barrier : Wait::sync);
      if (!in_rounds[block]) pause_in_place(call);
    }
  }
  if (passes_values)
    add_marker(module, cat(threads_marker, most_warp_threads, '.', llvm::symbol_of(kernel.name)));
  if (!any_instruction(kernel, is_pause)) return false;
  if (has_own_barriers) refuse("has a barrier or warp function that some threads may not reach");
  const llvm::Loops loops(flow);
  add_loop_turns(kernel, loops);
  split_at_pauses(kernel, loops);
  return true;
}

// Only a recursive function is left with these. Its barriers stay SPIR-V's own.
void replace_in_recursion(llvm::Function& function) {
  for_each_instruction(function, [&](llvm::Instruction& call) {
    if (wait_of(call) == Wait::barrier) return pause_in_place(call);
    if (!is_pause(call) && !is_fault(call)) return;
    fail(CP_RESULT_ERROR_UNSUPPORTED, "'", policy::display_name(llvm::symbol_of(function.name)),
         "' cannot be built for SPIR-V: it is recursive, and uses ",
         is_fault(call) ? "assert or a trap" : "a warp function");
  });
}

void add_block(llvm::Function& kernel, const std::string& label, const std::string& lines) {
  insert_lines(kernel.blocks.emplace_back(label), 0, lines);
}

// The number of the place at which a thread resumes, if the block ends at a pause.
std::optional<uint64_t> pause_ending(const llvm::Block& block) {
  const Strings& labels = block.instructions.back().labels;
  if (labels.size() != 1 || !labels[0].starts_with(resume_label)) return std::nullopt;
  return parse_number(std::string_view(labels[0]).substr(resume_label.size()));
}

// Makes each pause and each return lead to the meeting, and each way into that code lead through the start of
// a round. Returns the cases of the switch there. The kernel has no phi.
std::string lead_into_rounds(llvm::Function& kernel) {
  const llvm::ControlFlow flow(kernel);
  std::vector<size_t> pausing;
  for (size_t block = 0; block < flow.exit; ++block) {
    if (pause_ending(kernel.blocks[block])) pausing.push_back(block);
  }
  const std::vector<size_t> inside = flow.reach(pausing, [](size_t) { return false; });
  std::string cases;
  llvm::Renaming entrances;
  for (const size_t block : inside) {
    const std::string label = kernel.blocks[block].label;
    const auto is_outside = [&](size_t other) { return !std::ranges::binary_search(inside, other); };
    if (std::ranges::none_of(flow.predecessors[block], is_outside)) continue;
    const size_t number = pausing.size() + 1 + entrances.size();
    entrances[label] = cat("%cp.entrance.", number);
    add_block(kernel, entrances[label], store(number, "%cp.target") + "br label %cp.start");
    cases += cat(" i32 ", number, ", label ", label);
  }
  for (size_t index = 0; index < flow.exit; ++index) {
    llvm::Block& block = kernel.blocks[index];
    llvm::Instruction& last = block.instructions.back();
    const bool is_inside = std::ranges::binary_search(inside, index);
    if (const auto place = pause_ending(block)) {
      cases += cat(" i32 ", *place, ", label ", last.labels[0]);
      last = llvm::Instruction("br label %cp.meeting");
    } else if (last.opcode == "ret") {
      last = llvm::Instruction(is_inside ? "br label %cp.meeting" : "br label %cp.start");
      insert_lines(block, block.instructions.size() - 1,
                   store(static_cast<unsigned>(Wait::finished), "%cp.wait"));
    } else if (!is_inside) {
      last = llvm::Instruction(llvm::renamed(last.str(), entrances));
    }
  }
  return cases;
}

// The loop of rounds starts and ends with a barrier. No optimiser then gives it another way in or round, on
// which threads could part before a barrier.
void add_meeting(llvm::Function& kernel) {
  const std::string barrier = cat(static_cast<unsigned>(Wait::barrier));
  const bool has_warps = any_instruction(kernel, [&](const llvm::Instruction& each) {
    return each.opcode == "store" && each.operands[1].text == "%cp.wait" &&
           !is_one_of(each.operands[0].text, {"0", barrier});
  });
  const std::string cases = lead_into_rounds(kernel);
  add_block(kernel, "%cp.start",
            cat(barrier_call, "\n%cp.going = load i32, ptr %cp.target, align 4\n",
                "switch i32 %cp.going, label %cp.meeting [", cases, " ]"));
  std::string meeting;
  for (const char* variable : variables)
    meeting += cat(variable, ".now = load i32, ptr ", variable, ", align 4\n");
  meeting += cat("%cp.round.next = add i32 %cp.round.now, 1\n", store("%cp.round.next", "%cp.round"));
  meeting += cat("%cp.answer = call spir_func i64 @__cp_meet", has_warps ? "" : "_at_barriers",
                 "(i32 %cp.round.next, i32 %cp.place.now, i32 %cp.wait.now, i32 %cp.mask.now, i32 "
                 "%cp.value.now, i32 %cp.source.now)\n");
  meeting += cat("%cp.result.next = trunc i64 %cp.answer to i32\n", store("%cp.result.next", "%cp.result"));
  meeting += cat("%cp.goes.bit = and i64 %cp.answer, ", may_go, "\n%cp.goes = icmp ne i64 %cp.goes.bit, 0\n");
  meeting += cat("%cp.target.next = select i1 %cp.goes, i32 %cp.place.now, i32 0\n",
                 store("%cp.target.next", "%cp.target"));
  meeting +=
      cat("%cp.runs.bit = and i64 %cp.answer, ", block_runs, "\n%cp.runs = icmp ne i64 %cp.runs.bit, 0\n");
  add_block(kernel, "%cp.meeting", meeting + "br i1 %cp.runs, label %cp.start, label %cp.end");
  add_block(kernel, "%cp.end", "ret void");
}

}  // namespace

bool may_pause_or_report(std::string_view ir) {
  return std::ranges::any_of(std::array{"@__cp_", "@llvm.trap", " volatile "},
                             [&](const char* part) { return ir.find(part) != std::string_view::npos; });
}

void inline_pauses(llvm::Module& module) {
  std::set<std::string> inlined;
  const auto needs_kernel = [&](const llvm::Instruction& each) {
    return is_pause(each) || is_fault(each) || is_volatile_access(each) || is_fence(each) ||
           inlined.contains(each.callee);
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (llvm::Function& function : module.functions) {
      if (is_kernel(function) || inlined.contains(function.name) || !any_instruction(function, needs_kernel))
        continue;
      changed = inlined.insert(function.name).second;
      // The function keeps its own attributes, in a group of its own.
      const std::string attributes = clang::attributes_of(function, module).substr(function.suffix.size());
      const std::string group = cat('#', 1'000'000 + inlined.size());
      module.attributes[group] =
          cat("{ alwaysinline ", llvm::without_words(attributes, {"noinline", "optnone"}), " }");
      function.suffix =
          llvm::replace_names(function.suffix, "#", [&](std::string_view) { return std::string(group); });
    }
  }
}

bool replace_pauses(llvm::Module& module) {
  bool in_rounds = false;
  module.declare("declare spir_func void @_Z22__spirv_ControlBarrieriii(i32, i32, i32) convergent nounwind");
  for (llvm::Function& function : module.functions) {
    if (!is_kernel(function)) replace_in_recursion(function);
  }
  for (llvm::Function& function : module.functions) {
    if (is_kernel(function) && !function.blocks.empty()) in_rounds |= replace_in_kernel(function, module);
  }
  if (needs_device_code(module)) {
    for (const std::string_view declaration : device_functions) module.declare(declaration);
  }
  return in_rounds;
}

void add_meetings(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    if (any_instruction(function,
                        [](const llvm::Instruction& call) { return call.callee == "@__cp_start_rounds"; }))
      add_meeting(function);
  }
}

bool needs_device_code(const llvm::Module& module) {
  const auto calls_it = [](const llvm::Instruction& call) {
    return call.is_call("@__cp_") && std::ranges::any_of(device_functions, [&](std::string_view declaration) {
             return declaration.find(call.callee + '(') != std::string_view::npos;
           });
  };
  return std::ranges::any_of(module.functions,
                             [&](const llvm::Function& each) { return any_instruction(each, calls_it); });
}

}  // namespace cp::spirv
