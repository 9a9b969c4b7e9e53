#include "targets/cpu/pauses.hpp"

#include <algorithm>
#include <cstddef>

#include "support/text.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {
namespace {

struct Mark {
  std::string_view callee;
  Wait wait;
  WarpOperation operation = WarpOperation::none;
};

// A warp function takes a mask, a value and a source lane, or as many of those as it needs.
constexpr Mark marks[] = {{barrier_mark, Wait::barrier},
                          {turn_mark, Wait::turn},
                          {round_mark, Wait::turn},
                          {poll_mark, Wait::poll},
                          {active_lanes_mark, Wait::warp, WarpOperation::active},
                          {"@__cp_warp_barrier", Wait::warp},
                          {"@__cp_warp_shuffle", Wait::warp, WarpOperation::shuffle},
                          {"@__cp_warp_wide_shuffle", Wait::warp, WarpOperation::wide_shuffle},
                          {"@__cp_warp_add", Wait::warp, WarpOperation::add},
                          {"@__cp_warp_min", Wait::warp, WarpOperation::min},
                          {"@__cp_warp_max", Wait::warp, WarpOperation::max},
                          {"@__cp_warp_and", Wait::warp, WarpOperation::bit_and},
                          {"@__cp_warp_or", Wait::warp, WarpOperation::bit_or},
                          {"@__cp_warp_xor", Wait::warp, WarpOperation::bit_xor},
                          {"@__cp_warp_match", Wait::warp, WarpOperation::match},
                          {"@__cp_warp_sync", Wait::warp}};

const Mark* mark_of(const llvm::Instruction& instruction) {
  const Mark* found = std::ranges::find(marks, instruction.callee, &Mark::callee);
  return found == std::end(marks) ? nullptr : found;
}

// Adds a turn where too many regions (see regions.hpp) would meet. Each region has a copy of all the code up
// to the next pause that it cannot avoid, so n pauses inside branches would make n * n / 2 copies.
void limit_copies(llvm::Function& kernel) {
  constexpr size_t most_copies = 3;
  const ControlFlow flow(kernel);
  const auto pauses = [&](size_t block) {
    return std::ranges::any_of(kernel.blocks[block].instructions, is_pause);
  };
  std::set<size_t> in_plain_loops;  // A turn would make each round of such a loop slow.
  for (const Loops::Loop& loop : Loops(flow).list) {
    if (std::ranges::none_of(loop.blocks, pauses))
      in_plain_loops.insert(loop.blocks.begin(), loop.blocks.end());
  }
  std::vector<std::set<size_t>> regions(flow.exit + 1);  // For each block, the regions that reach it.
  for (const size_t block : flow.forward_order()) {
    llvm::Block& code = kernel.blocks[block];
    const bool only_ends = code.instructions.size() == 1 && code.instructions[0].labels.empty();
    if (regions[block].size() > most_copies && !in_plain_loops.contains(block) && !pauses(block) &&
        !only_ends)
      insert_lines(code, count_phis(code), call_of(turn_mark).str());
    if (block == 0 || pauses(block)) regions[block] = {block};
    for (const size_t next : flow.successors[block])
      regions[next].insert(regions[block].begin(), regions[block].end());
  }
}

// Makes each mark the first instruction of a block of its own, which follows the rest of its old block.
Pauses split_at_marks(llvm::Function& kernel) {
  Pauses pauses{{kernel.blocks[0].label}};
  for (size_t block = 0; block < kernel.blocks.size(); ++block) {
    const auto& instructions = kernel.blocks[block].instructions;
    const bool starts_with_mark = block != 0 && kernel.blocks[block].label == pauses.back().label;
    const auto call = std::find_if(instructions.begin() + starts_with_mark, instructions.end(), is_pause);
    if (call == instructions.end()) continue;
    pauses.push_back({cat("%cp.resume.", pauses.size()), mark_of(*call)->wait, mark_of(*call)->operation});
    kernel.split_block(block, call - instructions.begin(), pauses.back().label);
  }
  return pauses;
}

// The scheduler resumes the earliest pause first. With the pauses in program order, lanes that are behind
// catch up, so lanes that took different ways meet again as on a GPU.
void sort_in_program_order(Pauses& pauses, const llvm::Function& kernel, const ControlFlow& flow) {
  const Loops loops(flow);
  std::ranges::stable_sort(pauses.begin() + 1, pauses.end(), {}, [&](const Pause& pause) {
    const size_t block = flow.index(pause.label);
    return kernel.blocks[block].instructions[0].callee == round_mark ? loops.end_of_loop(block)
                                                                     : loops.place(block);
  });
}

// Sets Pause::together. Returns the blocks that a thread may run while another waits for the scheduler in a
// poll, a warp function or a barrier.
std::vector<size_t> find_those_reached_together(Pauses& pauses, const ControlFlow& flow,
                                                const Divergence& divergence) {
  const auto is_divergent = [&](const Pause& pause) {
    return divergence.is_divergent(flow.index(pause.label));
  };
  std::set<size_t> barriers;
  std::vector<size_t> needing_others;
  for (const Pause& pause : pauses) {
    if (pause.wait == Wait::barrier && is_divergent(pause))
      return flow.reach({0}, [](size_t) { return false; });
    if (pause.wait == Wait::barrier) barriers.insert(flow.index(pause.label));
    if (pause.wait == Wait::poll || (pause.wait == Wait::warp && is_divergent(pause)))
      needing_others.push_back(flow.index(pause.label));
  }
  // A thread that polls, or waits in a warp function, may need another to get past a later pause first. That
  // pause therefore cannot wait for all threads. This holds up to the next barrier.
  std::vector<size_t> held_up =
      flow.reach(needing_others, [&](size_t block) { return barriers.contains(block); });
  for (Pause& pause : pauses)
    pause.together = !is_divergent(pause) && !std::ranges::binary_search(held_up, flow.index(pause.label));
  return held_up;
}

// In lockstep, lanes meet again where their ways join, and at the end of a loop's round. That is too late for
// a pause that they reach in different rounds, or in a loop that the code enters in the middle.
bool lanes_meet_in_time(const std::set<size_t>& starts, const std::set<size_t>& passed,
                        const ControlFlow& flow, const Divergence& divergence) {
  return std::ranges::none_of(Loops(flow).list, [&](const Loops::Loop& loop) {
    const auto is_outside = [&](size_t block) {
      return !loop.blocks.contains(block) || starts.contains(block);
    };
    const bool entered =
        std::ranges::any_of(starts, [&](size_t block) { return loop.blocks.contains(block); });
    return std::ranges::any_of(passed, [&](size_t block) {
      if (!loop.blocks.contains(block)) return false;
      if (divergence.is_divergent(loop.header) && !divergence.is_divergent(block)) return true;
      return entered &&
             std::ranges::binary_search(flow.reach(flow.successors[block], is_outside), loop.header) &&
             std::ranges::binary_search(flow.reach({loop.header}, is_outside), block);
    });
  });
}

// Two lines that define `name` as the address of the thread's element in one of PausedThreads' arrays.
std::string element_address(const std::string& name, size_t array, std::string_view type) {
  return cat(name, ".all = getelementptr inbounds i8, ptr %cp.paused, i64 ", array, '\n', name,
             " = getelementptr inbounds ", type, ", ptr ", name, ".all, i64 %cp.item\n");
}

size_t value_array(std::string_view type) {
  return type == "i64" ? offsetof(PausedThreads, wide_value) : offsetof(PausedThreads, value);
}

// The lines before the pause, which tell the scheduler what a warp function asks for.
std::string store_arguments(const llvm::Instruction& call, const Pause& pause) {
  std::string lines;
  const auto store = [&](size_t array, const llvm::Value& value) {
    const std::string address = cat(pause.label, ".to.", array);
    lines += element_address(address, array, value.type);
    lines += cat("store ", value.type, ' ', value.text, ", ptr ", address, '\n');
  };
  const auto& arguments = call.operands;
  const bool full = arguments.empty() || arguments[0].text == "-1";
  const std::string request = pause.label + ".request";
  lines += cat(
      request, ".lane = and i32 ", arguments.size() > 2 ? arguments[2].text : "0", ", 31\n", request,
      " = or i32 ", request, ".lane, ",
      static_cast<uint32_t>(pause.operation) * request_operation_unit + (full ? request_full_mask : 0), '\n');
  store(offsetof(PausedThreads, request), {"i32", request});
  if (!full) store(offsetof(PausedThreads, mask), arguments[0]);
  if (arguments.size() > 1) store(value_array(arguments[1].type), arguments[1]);
  return lines;
}

void replace_mark(llvm::Block& before, llvm::Block& after, Pause& pause) {
  const llvm::Instruction call = after.instructions[0];
  after.instructions.erase(after.instructions.begin());
  if (pause.wait != Wait::warp || (pause.together && pause.operation == WarpOperation::none)) return;
  const std::string stores = store_arguments(call, pause);
  insert_lines(before, before.instructions.size() - 1, stores);
  pause.call = call;
  pause.stores = std::ranges::count(stores, '\n');
  if (call.result.empty()) return;
  const std::string address = pause.label + ".from";
  insert_lines(after, 0,
               cat(element_address(address, value_array(call.type), call.type), call.result, " = load ",
                   call.type, ", ptr ", address));
}

void replace_marks(llvm::Function& kernel, Pauses& pauses, const ControlFlow& flow) {
  for (size_t index = 1; index < pauses.size(); ++index) {
    const size_t block = flow.index(pauses[index].label);
    replace_mark(kernel.blocks[block - 1], kernel.blocks[block], pauses[index]);
  }
}

}  // namespace

llvm::Instruction call_of(std::string_view mark) { return llvm::Instruction(cat("call void ", mark, "()")); }

bool is_pause(const llvm::Instruction& instruction) { return mark_of(instruction) != nullptr; }

Pause pause_of(const llvm::Instruction& mark) { return {"", mark_of(mark)->wait, mark_of(mark)->operation}; }

Pauses split_at_pauses(llvm::Function& kernel, const std::set<std::string, std::less<>>& fixed) {
  limit_copies(kernel);
  Pauses pauses = split_at_marks(kernel);
  const ControlFlow flow(kernel);
  sort_in_program_order(pauses, kernel, flow);
  find_those_reached_together(pauses, flow, divergence_of(kernel, flow, fixed));
  replace_marks(kernel, pauses, flow);
  return pauses;
}

std::optional<Pauses> split_for_lockstep(llvm::Function& kernel,
                                         const std::set<std::string, std::less<>>& fixed) {
  limit_copies(kernel);
  Pauses pauses = split_at_marks(kernel);
  const ControlFlow flow(kernel);
  sort_in_program_order(pauses, kernel, flow);
  const Divergence divergence = divergence_of(kernel, flow, fixed);
  const std::vector<size_t> held_up = find_those_reached_together(pauses, flow, divergence);
  std::set<size_t> starts;
  std::set<size_t> passed;
  std::erase_if(pauses, [&](const Pause& pause) {
    const size_t block = flow.index(pause.label);
    const bool is_start = pause.wait != Wait::warp && pause.starts_lockstep();
    (is_start ? starts : passed).insert(block);
    return !is_start && !std::ranges::binary_search(held_up, block);
  });
  if (!lanes_meet_in_time(starts, passed, flow, divergence)) return std::nullopt;
  replace_marks(kernel, pauses, flow);
  return pauses;
}

}  // namespace cp::cpu
