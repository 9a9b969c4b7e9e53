#include "regions.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "control_flow.hpp"
#include "pauses.hpp"
#include "private_memory.hpp"
#include "support/error.hpp"

namespace cp::host {
namespace {

using Names = std::set<std::string, std::less<>>;

bool is_independent(const ir::Instruction& instruction, const ir::Module& module) {
  static const std::set<std::string_view> dependent{"atomicrmw", "cmpxchg", "fence", "alloca"};
  if (instruction.opcode == "call") {
    const ir::Function* callee = module.function(instruction.callee);
    return callee != nullptr && callee->blocks.empty();
  }
  return !dependent.contains(instruction.opcode) && !ir::has_word(instruction.text, "atomic") &&
         !ir::has_word(instruction.text, "volatile");
}

class Cutter {
 public:
  Cutter(const ir::Function& kernel, const ir::Module& module, const Pauses& pauses, const Names& fixed)
      : kernel_(kernel), module_(module), pauses_(pauses), flow_(kernel) {
    Names sources = pauses.unsettled;
    sources.insert({"%cp.item", "%cp.round", thread_id.value(0), thread_id.value(1), thread_id.value(2)});
    divergence_.emplace(kernel, flow_, sources, fixed);
    for (const std::string& label : pauses.labels) {
      in_step_ =
          in_step_ && (pauses.is_yield(starts_.size()) || !divergence_->is_divergent(flow_.index(label)));
      region_at_[flow_.index(label)] = starts_.size();
      starts_.push_back(flow_.index(label));
    }
  }

  bool in_step() const { return in_step_; }

  Regions cut() {
    for (const ir::Block& block : kernel_.blocks) {
      for (const ir::Instruction& instruction : block.instructions) {
        if (!instruction.result.empty()) definitions_[instruction.result] = &instruction;
      }
    }
    live_.resize(1);
    if (starts_.size() > 1) {
      find_repeatable();
      live_ = live_values(kernel_, flow_, starts_);
      live_[0].clear();
    }
    for (const auto& values : live_) entries_.push_back(plan_entry(values));
    Regions regions{{}, in_step_, slots_};
    for (size_t index = 0; index < starts_.size(); ++index) {
      Region region{body(index, false), next_, independent_, pauses_.is_yield(index)};
      if (in_step_ && !region.follows_yield && starts_.size() > 1 + pauses_.yields) {
        region.step = body(index, true);
        region.after_step = next_;
      }
      regions.list.push_back(std::move(region));
    }
    return regions;
  }

 private:
  bool is_uniform(std::string_view name) const { return in_step_ && !divergence_->varies(name); }

  // A step runs through yields.
  bool pauses_at(size_t block, bool step) const {
    const auto region = region_at_.find(block);
    return region != region_at_.end() && !(step && pauses_.is_yield(region->second));
  }

  // Addresses that are computed again, instead of kept, still show the vectoriser that threads are adjacent.
  void find_repeatable() {
    for (bool changed = true; changed;) {
      changed = false;
      for (const ir::Block& block : kernel_.blocks) {
        for (const ir::Instruction& instruction : block.instructions) {
          if (!divergence_->is_pure(instruction) || repeatable_.contains(instruction.result)) continue;
          bool known = true;
          for_each_use(instruction, [&](std::string_view name) {
            known = known && name != "%cp.round" &&
                    (!definitions_.contains(name) || repeatable_.contains(name) || is_uniform(name));
          });
          if (known) changed = repeatable_.insert(instruction.result).second;
        }
      }
    }
  }

  // The values that entering a region must load or compute. Gives a slot to those that it loads.
  Names plan_entry(const std::set<std::string>& live) {
    Names needed;
    for (std::vector<std::string> pending(live.begin(), live.end()); !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (!definitions_.contains(name) || !needed.insert(name).second) continue;
      const ir::Instruction& definition = *definitions_.at(name);
      if (repeatable_.contains(name)) {
        for_each_use(definition, [&](std::string_view used) { pending.emplace_back(used); });
      } else if (slot_of_.try_emplace(name, slots_.size()).second) {
        // The vectoriser leaves arrays of i1 alone.
        const std::string type = module_.result_type(definition);
        slots_.push_back({cat("%cp.slot.", slots_.size()), type == "i1" ? "i8" : type, is_uniform(name)});
      }
    }
    return needed;
  }

  std::string type_of(std::string_view name) const {
    return module_.result_type(*definitions_.find(name)->second);
  }

  // Adds an instruction and returns its result.
  std::string emit(const std::string& instruction) {
    std::string result = cat("%cp.t.", temporaries_++);
    text_ += cat(result, " = ", instruction, '\n');
    return result;
  }

  std::string slot_address(const Regions::Slot& slot) {
    if (slot.uniform) return slot.name;
    return emit(cat("getelementptr inbounds ", slot.type, ", ptr ", slot.name, ", i64 %cp.item"));
  }

  std::string alignment_of(const Regions::Slot& slot) const {
    return cat(", align ", std::min<uint64_t>(module_.layout(slot.type).alignment, memory_alignment));
  }

  // Each live value gets a cell, since the region may define it again. LLVM turns the cells back into values.
  void enter(size_t region, bool step) {
    ir::Renaming restored;
    std::vector<std::string> pending;
    std::ranges::copy_if(entries_[region], std::back_inserter(pending),
                         [&](const std::string& name) { return !step || is_uniform(name); });
    while (!pending.empty()) {
      const std::string name = pending.back();
      const size_t waiting = pending.size();
      if (!restored.contains(name) && repeatable_.contains(name)) {
        for_each_use(*definitions_.at(name), [&](std::string_view used) {
          if (definitions_.contains(used) && !restored.contains(used)) pending.emplace_back(used);
        });
      }
      if (pending.size() > waiting) continue;
      pending.pop_back();
      if (!restored.contains(name)) restored.emplace(name, restore(name, restored));
    }
    cells_.clear();
    for (const std::string& name : live_[region]) {
      if (!restored.contains(name)) continue;
      cells_[name] = emit("alloca " + type_of(name));
      text_ += cat("store ", type_of(name), ' ', restored[name], ", ptr ", cells_[name], '\n');
    }
  }

  std::string restore(const std::string& name, const ir::Renaming& restored) {
    if (repeatable_.contains(name)) return emit(ir::renamed(definitions_.at(name)->text, restored));
    const Regions::Slot& slot = slots_[slot_of_.at(name)];
    const std::string value = emit(cat("load ", slot.type, ", ptr ", slot_address(slot), alignment_of(slot)));
    return type_of(name) == "i1" ? emit(cat("trunc i8 ", value, " to i1")) : value;
  }

  void save(const std::string& name, bool step) {
    if (cells_.contains(name)) text_ += cat("store ", type_of(name), ' ', name, ", ptr ", cells_[name], '\n');
    if (!slot_of_.contains(name) || is_uniform(name) != step) return;
    const Regions::Slot& slot = slots_[slot_of_.at(name)];
    const std::string value = type_of(name) == "i1" ? emit(cat("zext i1 ", name, " to i8")) : name;
    const std::string address = slot_address(slot);
    text_ += cat("store ", slot.type, ' ', value, ", ptr ", address, alignment_of(slot), '\n');
  }

  void copy(const ir::Instruction& instruction) {
    ir::Renaming current;
    for_each_use(instruction, [&](std::string_view name) {
      if (const auto cell = cells_.find(name); cell != cells_.end()) {
        current[cell->first] = emit(cat("load ", type_of(name), ", ptr ", cell->second));
      }
    });
    text_ += (current.empty() ? instruction.str() : ir::renamed(instruction.str(), current)) + '\n';
  }

  // A cell that a phi uses is read at the end of the block that the value comes from.
  std::string on_leaving(size_t block, const std::string& value) const {
    const auto cell = cells_.find(value);
    return cell == cells_.end() ? value : cat(cell->second, ".out.", block);
  }

  void copy_phi(const ir::Instruction& phi, const std::vector<size_t>& blocks) {
    std::vector<std::string> ways;
    for (size_t i = 0; i < phi.labels.size(); ++i) {
      const size_t from = flow_.index(phi.labels[i]);
      if (!std::ranges::binary_search(blocks, from)) continue;
      ways.push_back(cat("[ ", on_leaving(from, phi.operands[i].text), ", ", phi.labels[i], " ]"));
    }
    text_ += cat(phi.result, " = phi ", phi.type, ' ', join(ways), '\n');
  }

  void leave(size_t block, bool step) {
    std::set<std::string> passed;
    for (const size_t next : flow_.successors[block]) {
      if (next == flow_.exit) continue;
      for (const ir::Instruction& phi : kernel_.blocks[next].instructions) {
        if (phi.opcode != "phi") break;
        for (size_t i = 0; i < phi.labels.size(); ++i) {
          if (flow_.index(phi.labels[i]) == block) passed.insert(phi.operands[i].text);
        }
      }
    }
    for (const std::string& name : passed) {
      if (cells_.contains(name))
        text_ += cat(on_leaving(block, name), " = load ", type_of(name), ", ptr ", cells_[name], '\n');
    }
    const ir::Instruction& last = kernel_.blocks[block].instructions.back();
    const bool skips = step && (divergence_->varies(last) || divergence_->is_divergent(block));
    if (last.opcode == "ret" || (skips && flow_.join[block] == flow_.exit)) {
      text_ += cat("ret i32 ", finished, '\n');
    } else if (skips) {
      text_ += cat("br label ", kernel_.blocks[flow_.join[block]].label, '\n');
    } else if (!last.labels.empty() && pauses_at(flow_.index(last.labels[0]), step)) {
      next_.insert(region_at_.at(flow_.index(last.labels[0])));
      text_ += cat("ret i32 ", region_at_.at(flow_.index(last.labels[0])), '\n');
    } else {
      copy(last);
    }
  }

  std::string body(size_t region, bool step) {
    const size_t start = starts_[region];
    const std::vector<size_t> blocks =
        flow_.reach({start}, [&](size_t block) { return block != start && pauses_at(block, step); });
    std::vector<size_t> order = blocks;
    std::ranges::stable_partition(order, [&](size_t block) { return block == start; });
    text_.clear();
    next_.clear();
    independent_ = true;
    for (const size_t block : order) {
      const auto& instructions = kernel_.blocks[block].instructions;
      text_ += cat(kernel_.blocks[block].label.substr(1), ":\n");
      if (block == start) enter(region, step);
      std::vector<std::string> unsaved;
      for (const ir::Instruction& instruction : instructions) {
        if (instruction.opcode != "phi") {
          for (const std::string& name : std::exchange(unsaved, {})) save(name, step);
        }
        if (&instruction == &instructions.back()) break;
        if (step && (instruction.result.empty() || !is_uniform(instruction.result))) continue;
        instruction.opcode == "phi" ? copy_phi(instruction, blocks) : copy(instruction);
        independent_ = independent_ && is_independent(instruction, module_);
        unsaved.push_back(instruction.result);
      }
      leave(block, step);
    }
    return text_;
  }

  const ir::Function& kernel_;
  const ir::Module& module_;
  const Pauses& pauses_;
  ControlFlow flow_;
  std::optional<Divergence> divergence_;
  bool in_step_ = true;
  std::vector<size_t> starts_;
  std::map<size_t, size_t> region_at_;
  std::map<std::string_view, const ir::Instruction*> definitions_;
  Names repeatable_;
  std::vector<std::set<std::string>> live_;
  std::vector<Names> entries_;
  std::vector<Regions::Slot> slots_;
  std::map<std::string, size_t> slot_of_;

  // Of the body being written.
  std::string text_;
  std::set<size_t> next_;
  bool independent_ = true;
  ir::Renaming cells_;
  size_t temporaries_ = 0;
};

}  // namespace

Regions cut_into_regions(ir::Function kernel, const ir::Module& module) {
  const Names fixed = copy_written_parameters(kernel, module);
  const Pauses barriers = split_at_barriers(kernel);
  const uint64_t private_bytes = place_local_arrays(kernel, module, barriers.labels.size() > 1);
  Cutter plain(kernel, module, barriers, fixed);

  // Yields only make it faster, so they are left out where they would cost more than they gain.
  ir::Function yielding = kernel;
  Pauses pauses = barriers;
  if (!any_instruction(kernel, [](const ir::Instruction& each) { return each.opcode == "alloca"; }))
    add_yields(yielding, pauses);
  Cutter with_yields(yielding, module, pauses, fixed);
  Regions regions = (with_yields.in_step() == plain.in_step() ? with_yields : plain).cut();
  regions.private_bytes = private_bytes;
  return regions;
}

}  // namespace cp::host
