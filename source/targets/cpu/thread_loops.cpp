#include "targets/cpu/thread_loops.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/lockstep/estimates.hpp"
#include "targets/cpu/lockstep/lockstep.hpp"
#include "targets/cpu/neighbours.hpp"
#include "targets/cpu/regions.hpp"
#include "targets/cpu/shared_atomics.hpp"
#include "targets/cpu/vectoriser_guards.hpp"

namespace cp::cpu {
namespace {

// Slots take at most this much stack, where LLVM knows that they alias nothing. The rest go to %cp.private.
constexpr uint64_t stack_bytes = 1 << 20;
// LLVM's time grows faster than a function's size, so a kernel with more regions than this calls them.
constexpr size_t most_inlined_regions = 24;

// Without lockstep, each warp function starts a region, which adds about this much work_to_compile().
constexpr size_t work_for_a_region = 30;

constexpr int narrowest_row_in_lockstep = 6;  // In threads. With fewer, too many lanes would be idle.
// Without this, LLVM spills vectors to addresses that straddle two cache lines.
constexpr std::string_view aligned_stack = "alignstack(64) ";

constexpr size_t added_parameters = 4;

using Cases = std::map<int64_t, std::string>;  // The label for each number.

std::string choose(const std::string& number, const Cases& cases, std::string_view otherwise) {
  std::string text = cat("switch i32 ", number, ", label ", otherwise, " [");
  for (const auto& [value, label] : cases) text += cat(" i32 ", value, ", label ", label);
  return text + " ]\n";
}

bool is_warp_function(const llvm::Instruction& instruction) {
  return is_pause(instruction) && pause_of(instruction).wait == Wait::warp;
}

class LoopWriter {
 public:
  LoopWriter(llvm::Module& module, const llvm::Function& kernel, bool shares_state, int level)
      : module_(module), kernel_(kernel), shares_state_(shares_state), level_(level) {
    if (!cut_for_warps()) regions_ = cut_into_regions(kernel, module);
    for (const auto& parameter : kernel.parameters) common_ += cat(parameter.type, ' ', parameter.name, ", ");
    for (const Index& index : {block_id, block_size, grid_size}) {
      for (size_t axis = 0; axis < 3; ++axis) common_ += cat("i32 ", index.value(axis), ", ");
    }
    common_ += "ptr %cp.shared, ptr %cp.dynamic, ptr %cp.private, ptr %cp.paused, i64 %cp.threads";
  }

  uint64_t write() {
    for (size_t index = 0; index < regions_.list.size(); ++index) {
      warps_.contains(index) ? add_warp_loop(index) : add_row_loop(index);
      const RegionCode& step = regions_.list[index].step;
      if (!step.text.empty()) add_helper(name("step", index), inputs(step), step.text);
    }
    module_.globals.push_back({rejoins(), "internal", "global", "i32", polls() ? "1" : "0", ", align 4"});
    const std::string body = prologue() + blocks();
    module_.functions.push_back(
        llvm::parse_function(cat("define hidden void ", kernel_.name, '(', parameters(), ") noinline ",
                                 aligned_stack, host_attributes, " {\n", body, "}\n")));
    return regions_.private_bytes;
  }

 private:
  bool allows_lockstep() const { return level_ >= lockstep::lowest_level && !shares_state_; }

  // Cuts a kernel with warp functions so that it runs a warp at a time, if it can and is not too long.
  bool cut_for_warps() {
    size_t warp_functions = 0;
    for (const llvm::Block& block : kernel_.blocks)
      warp_functions += std::ranges::count_if(block.instructions, is_warp_function);
    if (!allows_lockstep() || warp_functions == 0) return false;
    if (warps_overwrite_shared_results(kernel_, module_)) return false;
    const size_t most_work = lockstep::most_work_to_compile + warp_functions * work_for_a_region;
    std::optional<Regions> regions = cut_for_lockstep(kernel_, module_);
    if (!regions) return false;
    regions_ = std::move(*regions);
    std::map<size_t, std::string> warps;
    size_t work = 0;
    for (size_t index = 0; index < regions_.list.size(); ++index) {
      if (!pause(index).starts_lockstep()) continue;
      const llvm::Function thread = lockstep::as_function(regions_.list[index].body.text);
      const lockstep::Shapes shapes(thread, module_, lockstep::Group::warp);
      work += lockstep::work_to_compile(shapes, module_);
      if (!shapes.can_run_in_step() || work > most_work) return false;
      warps[index] = lockstep::for_one_group(shapes, module_, level_, selection(index));
    }
    warps_ = std::move(warps);
    return true;
  }

  Selection selection(size_t region) const {
    return {is_for_all(region) ? std::nullopt : std::optional(due_state(region)), scatters(region)};
  }

  // Adds a function with a loop over threads, and returns a call of it.
  std::string add_loop(std::string_view kind, size_t index, const std::string& code, bool inlined) {
    const RegionCode& body = regions_.list[index].body;
    const std::string_view own = ", ptr %cp.state, i32 %cp.blocks, i64 %cp.round";
    inlined = inlined && regions_.list.size() <= most_inlined_regions;
    add_helper(name(kind, index), cat(inputs(body, inlined ? "ptr " : "ptr noalias "), own), code, inlined);
    return cat("call i32 ", name(kind, index), '(', inputs(body), own, ')');
  }

  // Adds a function with a region's code, for one thread or for a group, and returns a call of it.
  std::string add_code(std::string_view kind, size_t index, std::string_view own, const std::string& code) {
    const std::string list = cat(inputs(regions_.list[index].body), own);
    add_helper(name(kind, index), list, code);
    if (kind != "thread") module_.functions.back().suffix += cat(' ', vectorised_attribute);
    return cat("call i32 ", name(kind, index), '(', list, ')');
  }

  void add_warp_loop(size_t index) {
    add_loop("region", index,
             for_each_warp(module_, add_code("warp", index, ", i32 %cp.first.item", warps_.at(index))), true);
  }

  // A loop over single threads. One that is `rare` is not worth the time to vectorise.
  std::string add_thread_loop(std::string_view kind, size_t index, bool rare) {
    const RegionCode& body = regions_.list[index].body;
    const std::string call =
        add_code("thread", index,
                 ", i32 %cp.tid.x, i32 %cp.tid.y, i32 %cp.tid.z, i64 %cp.item, i64 %cp.round", body.text);
    Vectorising vectorising = rare ? Vectorising::forbidden : Vectorising::if_provably_safe;
    if (!rare && body.independent && keep_access_order(module_.functions.back(), module_))
      vectorising = Vectorising::safe;
    return add_loop(
        kind, index,
        for_each_thread(module_, {call, across_blocks_}, selection(index), vectorising, shares_state_),
        !rare);
  }

  // Runs a region along the block's rows: in lockstep where that pays, and otherwise a thread at a time.
  void add_row_loop(size_t index) {
    const RegionCode& body = regions_.list[index].body;
    const llvm::Function thread = lockstep::as_function(body.text);
    const lockstep::Shapes shapes(thread, module_, lockstep::Group::piece_of_row);
    across_blocks_ = regions_.list.size() == 1 && body.independent && shapes.can_run_in_step() &&
                     uses_only_global_x(thread) && lockstep::streams(shapes, module_);
    // Threads that wait for each other get on best when they run one after another.
    if (!allows_lockstep() || !warps_.empty() || polls() || !shapes.can_run_in_step() ||
        lockstep::suits_vectoriser(shapes, module_, !is_for_all(index)) ||
        !lockstep::gains_much(shapes, module_, level_)) {
      // Beside warps in lockstep, it runs only for lanes that have fallen out of step.
      add_thread_loop("region", index, !warps_.empty() && !polls());
      return;
    }
    const std::string piece = add_code(
        "piece", index,
        ", i32 %cp.length, i32 %cp.first.x, i32 %cp.tid.y, i32 %cp.tid.z, i32 %cp.first.item, i64 %cp.round",
        lockstep::for_one_group(shapes, module_, level_, selection(index)));
    const std::string loop = for_each_piece(module_, {piece, across_blocks_}, lanes_in(shapes.group));
    if (across_blocks_) {
      add_loop("region", index, loop, true);
      return;
    }
    const std::string wide = add_loop("wide", index, loop, true);
    const std::string narrow = add_thread_loop("narrow", index, true);
    add_loop("region", index,
             cat("cp.entry:\n%cp.is.wide = icmp uge i32 %cp.ntid.x, ", narrowest_row_in_lockstep,
                 "\nbr i1 %cp.is.wide, label %cp.wide, label %cp.narrow\ncp.wide:\n%cp.wide.least = ", wide,
                 "\nret i32 %cp.wide.least\ncp.narrow:\n%cp.narrow.least = ", narrow,
                 "\nret i32 %cp.narrow.least\n"),
             true);
  }

  const Pause& pause(size_t region) const { return regions_.list[region].pause; }

  bool polls() const {
    return std::ranges::any_of(regions_.list,
                               [](const Region& each) { return each.pause.wait == Wait::poll; });
  }

  // Whether every thread runs the region when any does.
  bool is_for_all(size_t region) const { return region == 0 || pause(region).together; }

  // Whether threads may be left waiting at different places after the region, so that each records its state.
  bool scatters(size_t region) const {
    return !is_for_all(region) || !std::ranges::all_of(regions_.list[region].body.next,
                                                       [&](size_t next) { return is_for_all(next); });
  }

  // The state of the threads that run a region which is not for all. A yield needs no scheduler to end it.
  int32_t due_state(size_t region) const {
    return state_of(pause(region).wait == Wait::yield ? Wait::yield : Wait::turn,
                    static_cast<int32_t>(region));
  }

  std::string name(std::string_view kind, size_t region) const {
    return llvm::name_of('@', cat(llvm::symbol_of(kernel_.name), ".cp.", kind, region));
  }

  // The name of the kernel's global that is passed to schedule() as `rejoins`.
  std::string rejoins() const { return name("rejoins", 0); }

  // The first parameters of the helper that holds some code, which are also the arguments for them.
  std::string inputs(const RegionCode& code, std::string_view slot_type = "ptr ") const {
    std::string list = common_;
    for (const size_t slot : code.slots) list += cat(", ", slot_type, regions_.slots[slot].name);
    return list;
  }

  void add_helper(const std::string& helper, const std::string& list, const std::string& body,
                  bool inlined = true) {
    module_.functions.push_back(
        llvm::parse_function(cat("define internal i32 ", helper, '(', list,
                                 inlined ? ") alwaysinline " : cat(") noinline ", aligned_stack),
                                 host_attributes, " {\n", body, "}\n")));
    unlock_shared_atomics(module_.functions.back());
  }

  std::string parameters() const {
    std::string list;
    for (const auto& parameter : kernel_.parameters) {
      list += parameter.type;
      if (llvm::has_word(parameter.attributes, "noalias")) list += " noalias";
      if (const auto type = value_type(parameter); !type.empty()) {
        list += cat(" byval(", type, ") align ", llvm::alignment_in(parameter.attributes, 1));
      }
      list += cat(' ', parameter.name, ", ");
    }
    const std::string pointer = shares_state_ ? "ptr " : "ptr noalias ";
    const std::string memory = cat(pointer, "align ", memory_alignment);
    return cat(list, polls() ? "ptr " : pointer, "%cp.state, ", memory, " %cp.shared, ", memory,
               " %cp.dynamic, ", memory, " %cp.private");
  }

  std::string prologue() {
    std::string text = "cp.entry:\n";
    for (size_t axis = 0; axis < 3; ++axis) {
      text += read_state(grid_size.value(axis), "i32", grid_size.offset + 4 * axis);
      text += read_state(axis == 0 ? "%cp.first" : block_id.value(axis), "i32", block_id.offset + 4 * axis);
      text += read_state(block_size.value(axis), "i32", block_size.offset + 4 * axis);
      text.insert(text.size() - 1,
                  ", !range " + module_.add_metadata(cat("!{i32 1, i32 ", max_block_threads + 1, '}')));
    }
    if (!polls()) text += read_state("%cp.end", "i32", offsetof(BlockState, end_x));
    text +=
        cat("%cp.plane = mul i32 %cp.ntid.x, %cp.ntid.y\n%cp.volume = mul i32 %cp.plane, %cp.ntid.z\n",
            "%cp.count = zext i32 %cp.volume to i64\n%cp.padded = add i64 %cp.count, ", memory_alignment - 1,
            "\n%cp.threads = and i64 %cp.padded, -", memory_alignment, "\n%cp.paused = alloca [",
            sizeof(PausedThreads), " x i8], align 64\n%cp.rounds = alloca i64\nstore i64 0, ptr %cp.rounds\n",
            "%cp.stepping = alloca i32\n%cp.least = alloca i32\n");
    text += cat("%cp.holds = getelementptr inbounds i8, ptr %cp.paused, i64 ", offsetof(PausedThreads, holds),
                "\ncall void @llvm.memset.p0.i64(ptr %cp.holds, i8 0, i64 ", sizeof(PausedThreads::holds),
                ", i1 false)\n");
    uint64_t on_stack = 0;
    for (const auto& [slot, type, uniform] : regions_.slots) {
      const uint64_t size = module_.layout(type).size;
      const uint64_t elements = uniform ? 1 : thread_array_size;
      on_stack += size * elements;
      if (uniform || on_stack <= stack_bytes) {
        text += cat(slot, " = alloca [", elements, " x ", type, "], align ", memory_alignment, '\n');
        continue;
      }
      text += cat(slot, ".offset = mul i64 %cp.threads, ", regions_.private_bytes, '\n', slot,
                  " = getelementptr i8, ptr %cp.private, i64 ", slot, ".offset\n");
      regions_.private_bytes += size;
    }
    return text + "br label %cp.block\n";
  }

  // Runs a region, and goes on to the scheduler or to the region's step.
  std::string run(size_t index) const {
    const auto& [pause, body, step] = regions_.list[index];
    const std::string own = cat("%cp.run.", index);
    const bool yields = pause.wait == Wait::yield;
    std::string text = cat(own.substr(1), ":\n");
    if (pause.together && pause.operation != WarpOperation::none) {
      text += cat("call void @", exchange_symbol, "(ptr %cp.paused, i32 %cp.volume, i32 ", pause.operation,
                  ")\n");
    }
    if (yields) text += own + ".round = load i64, ptr %cp.rounds\n";
    text += cat(own, ".least = call i32 ", name("region", index), '(', inputs(body),
                ", ptr %cp.state, i32 %cp.blocks, i64 ", yields ? own + ".round" : "0", ")\nstore i32 ", own,
                ".least, ptr %cp.least\n");
    if (yields) {
      return cat(text, own, ".again = icmp eq i32 ", own, ".least, ", due_state(index), '\n', own,
                 ".more = add i64 ", own, ".round, 1\n", own, ".rounds = select i1 ", own, ".again, i64 ",
                 own, ".more, i64 0\nstore i64 ", own, ".rounds, ptr %cp.rounds\nbr i1 ", own,
                 ".again, label ", own, ", label %cp.schedule\n");
    }
    if (step.text.empty())
      return text + (scatters(index) ? "br label %cp.schedule\n" : "br label %cp.done\n");
    const std::string label = cat("%cp.step.", index);
    Cases after;
    for (const size_t next : step.next) after[this->pause(next).state(next)] = cat("%cp.run.", next);
    return cat(text, "store i32 ", index, ", ptr %cp.stepping\nbr label ",
               scatters(index) ? "%cp.schedule" : label, '\n', label.substr(1), ":\n", label,
               ".next = call i32 ", name("step", index), '(', inputs(step), ")\n",
               choose(label + ".next", after, "%cp.done"));
  }

  // The IR that picks the next region by the least state, or runs the postponed step if no thread is due.
  std::string schedule() const {
    Cases due;
    Cases steps;
    bool only_yields = true;
    for (size_t index = 0; index < regions_.list.size(); ++index) {
      if (!regions_.list[index].step.text.empty() && scatters(index)) steps[index] = cat("%cp.step.", index);
      if (is_for_all(index)) continue;
      due[due_state(index)] = cat("%cp.run.", index);
      only_yields = only_yields && pause(index).wait == Wait::yield;
    }
    std::string text = "cp.schedule:\n%cp.first.state = load i32, ptr %cp.least\n";
    if (!only_yields) {
      text += cat("%cp.is.yield = icmp slt i32 %cp.first.state, ", state_of(Wait::warp),
                  "\n%cp.is.over = icmp sge i32 %cp.first.state, ",
                  regions_.in_step ? state_of(Wait::barrier) : finished,
                  "\n%cp.is.plain = or i1 %cp.is.yield, %cp.is.over\n",
                  "br i1 %cp.is.plain, label %cp.resume, label %cp.ask\ncp.ask:\n%cp.answer = call i32 @",
                  schedule_symbol, "(ptr %cp.paused, i32 %cp.volume, i32 %cp.first.state, ptr ", rejoins(),
                  ")\n", "store i32 %cp.answer, ptr %cp.least\n");
    }
    return cat(text, "br label %cp.resume\ncp.resume:\n%cp.due = load i32, ptr %cp.least\n",
               choose("%cp.due", due, "%cp.step"), "cp.step:\n%cp.postponed = load i32, ptr %cp.stepping\n",
               steps.empty() ? "br label %cp.done\n" : choose("%cp.postponed", steps, "%cp.done"));
  }

  // The loop over blocks. A kernel that polls reads end_x after each, since the runtime may have lowered it.
  std::string blocks() const {
    std::string text =
        cat("cp.block:\n%cp.ctaid.x = phi i32 [ %cp.first, %cp.entry ], [ %cp.following, %cp.done ]\n",
            write_state("%cp.ctaid.x", block_id.offset));
    text += !across_blocks_
                ? "%cp.blocks = bitcast i32 1 to i32\n"
                : cat("%cp.left = sub i32 %cp.end, %cp.ctaid.x\n",
                      "%cp.blocks = call i32 @llvm.umin.i32(i32 %cp.left, i32 ", most_blocks_in_a_row, ")\n");
    text += "br label %cp.run.0\n";
    for (size_t index = 0; index < regions_.list.size(); ++index) text += run(index);
    text += schedule() + "cp.done:\n";
    if (polls()) text += read_state("%cp.end", "i32", offsetof(BlockState, end_x));
    return text +
           "%cp.following = add nuw i32 %cp.ctaid.x, %cp.blocks\n%cp.more = icmp ult i32 %cp.following, "
           "%cp.end\n"
           "br i1 %cp.more, label %cp.block, label %cp.exit\ncp.exit:\nret void\n";
  }

  llvm::Module& module_;
  const llvm::Function& kernel_;
  bool shares_state_;
  int level_;
  bool across_blocks_ = false;  // See RegionLoop.
  Regions regions_;
  std::map<size_t, std::string> warps_;  // The code of each region that runs a warp at a time.
  std::string common_;                   // The parameters that every helper has.
};

}  // namespace

uint64_t add_thread_loops(llvm::Module& module, const llvm::Function& kernel, bool shares_state, int level) {
  module.declare(cat("declare i32 @", schedule_symbol, "(ptr nocapture, i32, i32, ptr nocapture) nounwind"));
  module.declare(
      cat("declare void @", exchange_symbol, "(ptr nocapture, i32, i32) nounwind memory(argmem: readwrite)"));
  module.declare("declare void @llvm.assume(i1)");
  module.declare("declare i32 @llvm.umin.i32(i32, i32)");
  module.declare("declare i32 @llvm.smin.i32(i32, i32)");
  module.declare("declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)");
  module.declare("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
  return LoopWriter(module, kernel, shares_state, level).write();
}

void add_entry(llvm::Module& module, const build::KernelInfo& kernel) {
  const llvm::Function* function = module.function(llvm::name_of('@', kernel.symbol));
  if (function == nullptr || function->parameters.size() != kernel.parameters.size() + added_parameters) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, module.name, " lists the kernel ", kernel.symbol,
         ", but has no such function");
  }
  std::string body =
      read_shared_memory() + read_state("%cp.private", "ptr", offsetof(BlockState, private_memory));
  std::string arguments;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const auto& parameter = function->parameters[i];
    body += cat("%at", i, " = getelementptr i8, ptr %arguments, i64 ", kernel.parameters[i].offset, '\n');
    if (const auto type = value_type(parameter); !type.empty()) {
      arguments +=
          cat("ptr byval(", type, ") align ", llvm::alignment_in(parameter.attributes, 1), " %at", i, ", ");
    } else {
      body += cat("%value", i, " = load ", parameter.type, ", ptr %at", i, ", align 1\n");
      arguments += cat(parameter.type, " %value", i, ", ");
    }
  }
  module.functions.push_back(llvm::parse_function(cat(
      "define void ", llvm::name_of('@', cat(entry_prefix, kernel.symbol)),
      "(ptr %arguments, ptr %cp.state) ", host_attributes, " {\n", body, "call void ", function->name, '(',
      arguments, "ptr %cp.state, ptr %cp.shared, ptr %cp.dynamic, ptr %cp.private)\nret void\n}\n")));
}

}  // namespace cp::cpu
