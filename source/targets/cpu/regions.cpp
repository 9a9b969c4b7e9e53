#include "targets/cpu/regions.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "targets/cpu/control_flow.hpp"
#include "targets/cpu/polls.hpp"
#include "targets/cpu/private_memory.hpp"
#include "targets/cpu/shared_atomics.hpp"
#include "targets/cpu/thread_number.hpp"
#include "targets/cpu/turns.hpp"
#include "targets/cpu/yields.hpp"

namespace cp::cpu {
namespace {

using Names = std::set<std::string, std::less<>>;

bool is_independent(const llvm::Instruction& instruction, const llvm::Module& module) {
  if (instruction.opcode == "call") {
    const llvm::Function* callee = module.function(instruction.callee);
    return callee != nullptr && callee->blocks.empty();
  }
  return !is_one_of(instruction.opcode, {"atomicrmw", "cmpxchg", "fence", "alloca"}) &&
         !llvm::has_word(instruction.text, "atomic") && !llvm::has_word(instruction.text, "volatile");
}

// The longest chain of values that a region computes again. With no limit it might repeat all earlier code.
constexpr size_t deepest_repeat = 24;

class Cutter {
 public:
  Cutter(const llvm::Function& kernel, const llvm::Module& module, const Pauses& pauses, const Names& fixed,
         bool lockstep = false)
      : kernel_(kernel),
        module_(module),
        pauses_(pauses),
        flow_(kernel),
        definitions_(kernel),
        fixed_(fixed),
        divergence_(divergence_of(kernel, flow_, fixed)),
        in_step_(pauses[0].together),
        lockstep_(lockstep) {
    for (const Pause& pause : pauses) {
      region_at_[flow_.index(pause.label)] = starts_.size();
      starts_.push_back(flow_.index(pause.label));
    }
  }

  // Whether all threads still reach each pause marked `together`. Adding yields can break that.
  bool keeps_threads_together() const {
    return std::ranges::none_of(pauses_, [&](const Pause& pause) {
      return pause.together && divergence_.is_divergent(flow_.index(pause.label));
    });
  }

  Regions cut() {
    live_.resize(1);
    if (starts_.size() > 1) {
      find_repeatable();
      find_unsettled();
      live_ = live_values(kernel_, flow_, starts_);
      live_[0].clear();
    }
    const bool has_steps = std::ranges::count(pauses_, true, &Pause::together) > 1;
    std::vector<Plan> bodies;
    std::map<size_t, Plan> steps;
    for (size_t region = 0; region < starts_.size(); ++region) {
      bodies.push_back(plan(region, false));
      if (has_steps && pauses_[region].together) steps[region] = plan(region, true);
    }
    Regions regions{{}, in_step_, slots_};
    for (const Plan& body : bodies) {
      const auto step = steps.find(body.region);
      regions.list.push_back(
          {pauses_[body.region], write(body), step == steps.end() ? RegionCode() : write(step->second)});
    }
    return regions;
  }

 private:
  // What goes into a region's body, or into its step.
  struct Plan {
    size_t region = 0;
    bool step = false;
    std::vector<size_t> blocks;
    Names used;      // The values from before the region that its blocks use.
    Names restored;  // Those, and what they are computed from.
  };

  bool is_uniform(std::string_view name) const { return in_step_ && !divergence_.varies(name); }

  // Whether the code being written stops at this block. A step stops only where all threads pause together.
  bool pauses_at(size_t block, bool step) const {
    const auto region = region_at_.find(block);
    return region != region_at_.end() && (!step || pauses_[region->second].together);
  }

  // The pause at this block, if the plan is for code in lockstep that may pass it. Otherwise null.
  const Pause* passed_at(size_t block, const Plan& plan) const {
    const auto region = region_at_.find(block);
    if (!lockstep_ || plan.step || !pauses_[plan.region].starts_lockstep() || region == region_at_.end())
      return nullptr;
    const Pause& pause = pauses_[region->second];
    return pause.starts_lockstep() || pause.wait == Wait::poll ? nullptr : &pause;
  }

  // Finds the values that a region computes again instead of loading from a slot. A recomputed address still
  // shows the vectoriser that threads access adjacent memory.
  void find_repeatable() {
    for (const size_t block : flow_.forward_order()) {
      for (const llvm::Instruction& instruction : kernel_.blocks[block].instructions) {
        bool known = is_pure(instruction, fixed_);
        size_t depth = 0;
        for_each_use(instruction, [&](std::string_view name) {
          const auto repeated = repeatable_.find(name);
          if (repeated != repeatable_.end()) depth = std::max(depth, repeated->second + 1);
          known = known && name != "%cp.round" &&
                  (definitions_.find(name) == nullptr || repeated != repeatable_.end() || is_uniform(name));
        });
        if (known && depth < deepest_repeat) repeatable_[instruction.result] = depth;
      }
    }
  }

  // Finds the uniform values defined between a step and a pause that is not `together`. Only the next step
  // writes the uniform slots, so across that pause each thread must keep its own copy.
  void find_unsettled() {
    std::vector<size_t> pending;
    for (size_t region = 1; region < starts_.size(); ++region) {
      if (!pauses_[region].together) pending.push_back(starts_[region]);
    }
    for (std::set<size_t> seen; !pending.empty();) {
      const size_t block = pending.back();
      pending.pop_back();
      if (pauses_at(block, true)) continue;
      for (const size_t before : flow_.predecessors[block]) {
        if (!seen.insert(before).second) continue;
        pending.push_back(before);
        for (const llvm::Instruction& each : kernel_.blocks[before].instructions)
          unsettled_.insert(each.result);
      }
    }
  }

  // The key of the slot that a region loads a value from: the value's name, and whether the slot is uniform.
  std::pair<std::string, bool> slot_key(const std::string& name, size_t region) const {
    return {name, is_uniform(name) && (pauses_[region].together || !unsettled_.contains(name))};
  }

  // Finds the blocks of a region's body or step, and gives a slot to each value that they must load.
  Plan plan(size_t region, bool step) {
    const size_t start = starts_[region];
    Plan made{region, step};
    made.blocks = flow_.reach({start}, [&](size_t block) {
      return block != start && pauses_at(block, step) && passed_at(block, made) == nullptr;
    });
    for (const size_t block : made.blocks) {
      for (const llvm::Instruction& instruction : kernel_.blocks[block].instructions) {
        for_each_use(instruction, [&](std::string_view used) {
          const std::string name(used);
          if (live_[region].contains(name) && (!step || is_uniform(name))) made.used.insert(name);
        });
      }
    }
    for (std::vector<std::string> pending(made.used.begin(), made.used.end()); !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      const llvm::Instruction* definition = definitions_.find(name);
      if (definition == nullptr || !made.restored.insert(name).second) continue;
      if (repeatable_.contains(name)) {
        for_each_use(*definition, [&](std::string_view used) { pending.emplace_back(used); });
      } else if (const auto key = slot_key(name, region); slot_of_.try_emplace(key, slots_.size()).second) {
        // An i1 is kept as an i8, since the vectoriser does not handle arrays of i1.
        const std::string type = type_of(name);
        slots_.push_back({cat("%cp.slot.", slots_.size()), type == "i1" ? "i8" : type, key.second});
      }
    }
    return made;
  }

  std::string type_of(std::string_view name) const { return module_.result_type(*definitions_.find(name)); }

  // Adds an instruction and returns its result.
  std::string emit(const std::string& instruction) {
    std::string result = cat(cell_prefix, temporaries_++);
    code_.text += cat(result, " = ", instruction, '\n');
    return result;
  }

  std::string slot_address(size_t index) {
    code_.slots.insert(index);
    const Regions::Slot& slot = slots_[index];
    if (slot.uniform) return slot.name;
    return emit(cat("getelementptr inbounds ", slot.type, ", ptr ", slot.name, ", i64 %cp.item"));
  }

  std::string alignment_of(const Regions::Slot& slot) const {
    return cat(", align ", std::min<uint64_t>(module_.layout(slot.type).alignment, memory_alignment));
  }

  // Writes a region's start, which restores its values. Each used one goes in a "cell", an alloca, since the
  // region may define it again. LLVM turns the cells back into values.
  void enter(const Plan& plan) {
    // Restore the loaded values first, then the recomputed ones by depth, so that each follows its operands.
    std::vector<std::string> order(plan.restored.begin(), plan.restored.end());
    std::ranges::stable_sort(order, {}, [&](const std::string& name) {
      return repeatable_.contains(name) ? repeatable_.at(name) + 1 : 0;
    });
    llvm::Renaming restored;
    for (const std::string& name : order) restored[name] = restore(name, plan.region, restored);
    cells_.clear();
    for (const std::string& name : plan.used) {
      cells_[name] = emit("alloca " + type_of(name));
      code_.text += cat("store ", type_of(name), ' ', restored[name], ", ptr ", cells_[name], '\n');
    }
  }

  std::string restore(const std::string& name, size_t region, const llvm::Renaming& restored) {
    if (repeatable_.contains(name)) return emit(llvm::renamed(definitions_.find(name)->text, restored));
    const size_t index = slot_of_.at(slot_key(name, region));
    const Regions::Slot& slot = slots_[index];
    const std::string value =
        emit(cat("load ", slot.type, ", ptr ", slot_address(index), alignment_of(slot)));
    return type_of(name) == "i1" ? emit(cat("trunc i8 ", value, " to i1")) : value;
  }

  void save(const std::string& name, bool step) {
    if (cells_.contains(name))
      code_.text += cat("store ", type_of(name), ' ', name, ", ptr ", cells_[name], '\n');
    const auto found = slot_of_.find({name, step});
    if (found == slot_of_.end()) return;
    const Regions::Slot& slot = slots_[found->second];
    const std::string value = type_of(name) == "i1" ? emit(cat("zext i1 ", name, " to i8")) : name;
    const std::string address = slot_address(found->second);
    code_.text += cat("store ", slot.type, ' ', value, ", ptr ", address, alignment_of(slot), '\n');
  }

  void copy(const llvm::Instruction& instruction) {
    llvm::Renaming current;
    for_each_use(instruction, [&](std::string_view name) {
      if (const auto cell = cells_.find(name); cell != cells_.end()) {
        current[cell->first] = emit(cat("load ", type_of(name), ", ptr ", cell->second));
      }
    });
    code_.text += (current.empty() ? instruction.str() : llvm::renamed(instruction.str(), current)) + '\n';
  }

  // A cell that a phi uses is read at the end of the block that the value comes from.
  std::string on_leaving(size_t block, const std::string& value) const {
    const auto cell = cells_.find(value);
    return cell == cells_.end() ? value : cat(cell->second, ".out.", block);
  }

  void copy_phi(const llvm::Instruction& phi, const std::vector<size_t>& blocks) {
    std::vector<std::string> ways;
    for (size_t i = 0; i < phi.labels.size(); ++i) {
      const size_t from = flow_.index(phi.labels[i]);
      if (!std::ranges::binary_search(blocks, from)) continue;
      ways.push_back(cat("[ ", on_leaving(from, phi.operands[i].text), ", ", phi.labels[i], " ]"));
    }
    code_.text += cat(phi.result, " = phi ", phi.type, ' ', join(ways), '\n');
  }

  void leave(size_t block, bool step) {
    std::set<std::string> passed;
    for (const size_t next : flow_.successors[block]) {
      if (next == flow_.exit) continue;
      for (const llvm::Instruction& phi : kernel_.blocks[next].instructions) {
        if (phi.opcode != "phi") break;
        for (size_t i = 0; i < phi.labels.size(); ++i) {
          if (flow_.index(phi.labels[i]) == block) passed.insert(phi.operands[i].text);
        }
      }
    }
    for (const std::string& name : passed) {
      if (cells_.contains(name))
        code_.text += cat(on_leaving(block, name), " = load ", type_of(name), ", ptr ", cells_[name], '\n');
    }
    const llvm::Instruction& last = kernel_.blocks[block].instructions.back();
    const bool skips = step && (divergence_.varies(last) || divergence_.is_divergent(block));
    if (last.opcode == "ret" || (skips && flow_.join[block] == flow_.exit)) {
      code_.text += cat("ret i32 ", finished, '\n');
    } else if (skips) {
      code_.text += cat("br label ", kernel_.blocks[flow_.join[block]].label, '\n');
    } else if (!last.labels.empty() && pauses_at(flow_.index(last.labels[0]), step)) {
      const size_t next = region_at_.at(flow_.index(last.labels[0]));
      code_.next.insert(next);
      code_.text += cat("ret i32 ", pauses_[next].state(next), '\n');
    } else {
      copy(last);
    }
  }

  // Goes on at the pause if the lanes may pass it. What follows is for the lanes that must stop.
  void try_to_pass(const Pause& pause) {
    std::string awaited = pause.wait == Wait::warp && pause.operation != WarpOperation::active ? "-1" : "0";
    if (pause.call && !pause.call->operands.empty()) awaited = pause.call->operands[0].text;
    const std::string& label = pause.label;
    copy(llvm::Instruction(cat(label, ".passes = call i1 ", passing_mark, "(i32 ", awaited, ')')));
    code_.text += cat("br i1 ", label, ".passes, label ", label, ", label ", label, ".stop\n",
                      label.substr(1), ".stop:\n");
  }

  void write_block(size_t block, const Plan& plan) {
    const auto& instructions = kernel_.blocks[block].instructions;
    code_.text += cat(kernel_.blocks[block].label.substr(1), ":\n");
    if (block == starts_[plan.region]) enter(plan);
    const Pause* before = passed_at(block, plan);
    const Pause* after =
        flow_.successors[block].empty() ? nullptr : passed_at(flow_.successors[block][0], plan);
    std::vector<std::string> unsaved;
    for (const llvm::Instruction& instruction : instructions) {
      if (instruction.opcode != "phi") {
        for (const std::string& name : std::exchange(unsaved, {})) save(name, plan.step);
      }
      if (after != nullptr && &instruction == &instructions.back() - after->stores) try_to_pass(*after);
      if (&instruction == &instructions.back()) break;
      if (plan.step && (instruction.result.empty() || !is_uniform(instruction.result))) continue;
      // Lanes that have passed a warp function compute its result themselves.
      if (before != nullptr && before->call && !instruction.result.empty() &&
          instruction.result == before->call->result)
        copy(*before->call);
      else
        instruction.opcode == "phi" ? copy_phi(instruction, plan.blocks) : copy(instruction);
      code_.independent = code_.independent && is_independent(instruction, module_);
      unsaved.push_back(instruction.result);
    }
    leave(block, plan.step);
  }

  RegionCode write(const Plan& plan) {
    std::vector<size_t> order = plan.blocks;
    std::ranges::stable_partition(order, [&](size_t block) { return block == starts_[plan.region]; });
    code_ = {.independent = true};
    for (const size_t block : order) write_block(block, plan);
    return std::move(code_);
  }

  const llvm::Function& kernel_;
  const llvm::Module& module_;
  const Pauses& pauses_;
  ControlFlow flow_;
  Definitions definitions_;
  const Names& fixed_;
  Divergence divergence_;
  bool in_step_;
  bool lockstep_;
  std::vector<size_t> starts_;
  std::map<size_t, size_t> region_at_;
  std::map<std::string, size_t, std::less<>> repeatable_;  // Each with its depth.
  Names unsettled_;
  std::vector<std::set<std::string>> live_;
  std::vector<Regions::Slot> slots_;
  std::map<std::pair<std::string, bool>, size_t> slot_of_;

  // The state of the region that write() is working on.
  RegionCode code_;
  llvm::Renaming cells_;
  size_t temporaries_ = 0;
};

// Returns the addresses of memory that never changes.
Names prepare(llvm::Function& kernel, const llvm::Module& module) {
  Names fixed = copy_written_parameters(kernel, module);
  mark_shared_atomics(kernel);
  mark_turns(kernel, module);
  mark_polls(kernel, module);
  use_thread_number(kernel);  // Last, since mark_turns() goes by threadIdx.
  return fixed;
}

}  // namespace

std::optional<Regions> cut_for_lockstep(llvm::Function kernel, const llvm::Module& module) {
  const Names fixed = prepare(kernel, module);
  const std::optional<Pauses> pauses = split_for_lockstep(kernel, fixed);
  if (!pauses) return std::nullopt;
  const uint64_t private_bytes = place_local_arrays(kernel, module, true);
  Regions regions = Cutter(kernel, module, *pauses, fixed, true).cut();
  regions.private_bytes = private_bytes;
  return regions;
}

Regions cut_into_regions(llvm::Function kernel, const llvm::Module& module) {
  const Names fixed = prepare(kernel, module);
  const Pauses needed = split_at_pauses(kernel, fixed);
  const uint64_t private_bytes = place_local_arrays(kernel, module, needed.size() > 1);

  // Yields only make it faster, so they are left out where they would cost more than they gain.
  llvm::Function yielding = kernel;
  Pauses pauses = needed;
  if (!any_instruction(kernel, [](const llvm::Instruction& each) { return each.opcode == "alloca"; }))
    add_yields(yielding, pauses);
  Cutter with_yields(yielding, module, pauses, fixed);
  Regions regions =
      with_yields.keeps_threads_together() ? with_yields.cut() : Cutter(kernel, module, needed, fixed).cut();
  regions.private_bytes = private_bytes;
  return regions;
}

}  // namespace cp::cpu
