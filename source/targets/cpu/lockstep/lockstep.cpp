#include "targets/cpu/lockstep/lockstep.hpp"

#include <algorithm>

#include "targets/cpu/lockstep/indices.hpp"
#include "targets/cpu/lockstep/memory.hpp"
#include "targets/cpu/lockstep/warp_functions.hpp"
#include "targets/cpu/regions.hpp"

namespace cp::cpu::lockstep {
namespace {

// Replaces each cell (regions.cpp) that is written only once with its value, which may then be uniform.
void remove_constant_cells(llvm::Function& thread) {
  std::map<std::string, std::vector<llvm::Value>> stored;
  for_each_instruction(thread, [&](const llvm::Instruction& each) {
    if (each.opcode == "alloca" && each.result.starts_with(cell_prefix)) stored[each.result];
    if (each.opcode == "store" && stored.contains(each.operands[1].text))
      stored[each.operands[1].text].push_back(each.operands[0]);
  });
  std::erase_if(stored,
                [](const auto& cell) { return cell.second.size() != 1 || !is_element(cell.second[0].type); });
  for (llvm::Block& block : thread.blocks) {
    std::erase_if(block.instructions, [&](const llvm::Instruction& each) {
      return stored.contains(each.opcode == "store" ? each.operands[1].text : each.result);
    });
    for (llvm::Instruction& each : block.instructions) {
      if (each.opcode != "load" || !stored.contains(each.operands[0].text)) continue;
      const auto& [type, value] = stored[each.operands[0].text][0];
      each = llvm::Instruction(cat(each.result, " = bitcast ", type, ' ', value, " to ", type));
    }
  }
}

// Whether an instruction has no effect on lanes that run in step.
bool can_be_left_out(const llvm::Instruction& instruction) {
  return is_hint(instruction) || (is_pause(instruction) && instruction.result.empty());
}

// Each basic block has a variable with the lanes that have been sent to it, and is skipped if there are none.
// It runs after all the blocks that lead to it, so lanes that took different ways meet again.
class GroupWriter {
 public:
  GroupWriter(const Shapes& shapes, llvm::Module& module, int level, const Selection& selection)
      : thread_(shapes.thread),
        shapes_(shapes),
        selection_(selection),
        out_(module, level, lanes_in(shapes.group)),
        values_(shapes, out_) {}

  std::string write() {
    for (size_t block = 0; block < shapes_.flow.exit; ++block) {
      sent_.push_back(out_.variable("i32"));
      for (const llvm::Instruction& each : thread_.blocks[block].instructions) {
        if (!is_one_of(each.opcode, {"phi", "alloca"})) continue;
        variables_[each.result] =
            out_.variable(shapes_.is_uniform(each.result, block) ? each.type : out_.vector_of(each.type));
      }
    }
    const Indices indices = define_indices(out_, shapes_.group);
    memory_.emplace(values_, indices.series);
    static_assert(offsetof(PausedThreads, state) == 0);
    const std::string address = out_.add("getelementptr i32, ptr %cp.paused, i32 %cp.first.item");
    const std::string before =
        selection_.records_states ? out_.add("load ", states_.type, ", ptr ", address, ", align 4") : "";
    out_.write(live_, indices.all);
    out_.write(sent_[0], selection_.due ? find_due(indices.all, before) : indices.all);
    write_block(0);
    if (!selection_.records_states) return out_.text() + cat("ret i32 ", finished, '\n');
    const std::string now = out_.read(states_);
    // The states past the end of a row are the next row's.
    out_.put("store ", states_.type, ' ',
             shapes_.group == Group::warp ? now : out_.blend(indices.all, "i32", now, before), ", ptr ",
             address, ", align 4");
    out_.put("ret i32 ", selection_.due ? out_.call("i32", "@llvm.vector.reduce.smin." + out_.mangled("i32"),
                                                    {{states_.type, now}})
                                        : out_.read(least_));
    return out_.text();
  }

 private:
  // The lanes whose state in `before` says that they run this region. It also notes what the others are
  // doing.
  std::string find_due(const std::string& all, const std::string& before) {
    out_.write(states_, before, all);
    const std::string states = out_.read(states_);
    std::string due = out_.those_with(all, states, {"i32", cat(selection_.due.value_or(0))});
    const std::string live = out_.without(all, out_.those_with(all, states, {"i32", cat(finished)}));
    out_.write(live_, live);
    out_.write(some_stopped_, out_.any(out_.without(live, due)));
    return due;
  }

  void write_block(size_t block) {
    out_.branch(out_.any(out_.read(sent_[block])), [&] {
      std::vector<size_t> inside;
      std::vector<size_t> after;
      for (const size_t nested : shapes_.nested_in(block))
        (!shapes_.is_header(block) || shapes_.is_in_loop_of(block, nested) ? inside : after)
            .push_back(nested);
      const auto round = [&] {
        write_instructions(block, inside);
        for (const size_t nested : inside) write_block(nested);
      };
      if (!shapes_.is_header(block)) return round();
      for (const size_t nested : after) empty(nested);
      out_.repeat([&] {
        round();
        return out_.any(out_.read(sent_[block]));
      });
      for (const size_t nested : after) write_block(nested);
    });
  }

  // Says that no lane has been sent to the block yet.
  void empty(size_t block) {
    out_.write(sent_[block], "0");
    for (const llvm::Instruction& phi : thread_.blocks[block].instructions) {
      if (phi.opcode == "phi") out_.write(variables_[phi.result], "poison");
    }
  }

  void write_instructions(size_t block, const std::vector<size_t>& nested) {
    values_.enter(block, out_.read(sent_[block]));
    const auto& instructions = thread_.blocks[block].instructions;
    for (size_t i = 0; i + 1 < instructions.size(); ++i) run(instructions[i]);
    empty(block);
    for (const size_t each : nested) empty(each);
    leave(instructions.back());
  }

  void run(const llvm::Instruction& instruction) {
    if (instruction.opcode == "alloca" || can_be_left_out(instruction)) return;
    out_.location = instruction.location;
    const bool is_special =
        instruction.opcode == "phi" || is_pause(instruction) || instruction.callee == passing_mark;
    const auto is_uniform = [&](const llvm::Value& each) { return values_.is_uniform(each.text); };
    const bool once = instruction.result.empty() ? is_one_of(instruction.opcode, {"store", "fence"}) &&
                                                       std::ranges::all_of(instruction.operands, is_uniform)
                                                 : !is_special && values_.is_uniform(instruction.result);
    if (once) return values_.run_once(instruction);
    const std::string result = compute(instruction);
    if (!instruction.result.empty())
      values_.define({out_.module.result_type(instruction), instruction.result}, result);
  }

  std::string compute(const llvm::Instruction& instruction) {
    if (instruction.opcode == "phi") return out_.read(variables_[instruction.result]);
    if (instruction.callee == passing_mark) return may_pass(instruction.operands[0]);
    if (is_pause(instruction)) return run_warp_function(instruction, values_);
    if (is_lane_wise(instruction, out_.module)) return values_.run_as_vector(instruction);
    if (!is_plain_access(instruction)) return values_.run_in_each_lane(instruction);
    const std::string& pointer = instruction.operands.back().text;
    if (!shapes_.is_cell(pointer)) return memory_->access(instruction);
    if (instruction.opcode == "load") return out_.read(variables_[pointer]);
    out_.write(variables_[pointer], values_.vector(instruction.operands[0]), values_.mask);
    return {};
  }

  // Lanes pass a pause if all those that they wait for are with them, and no lane has stopped at another.
  std::string may_pass(const llvm::Value& awaited) {
    const std::string elsewhere = out_.without(out_.read(live_), values_.mask);
    const std::string missing =
        out_.any(out_.add("and i32 ", lanes_named(awaited, values_), ", ", elsewhere));
    const std::string passes =
        out_.add("xor i1 ", out_.add("or i1 ", missing, ", ", out_.read(some_stopped_)), ", true");
    return out_.call("i1", "@llvm.expect.i1", {{"i1", passes}, {"i1", "true"}});
  }

  void leave(const llvm::Instruction& last) {
    const std::string& mask = values_.mask;
    if (last.opcode == "ret") {
      out_.write(states_, out_.splat(last.operands[0]), mask);
      out_.write(least_, out_.call("i32", "@llvm.smin.i32", {{"i32", out_.read(least_)}, last.operands[0]}));
      if (shapes_.stops(values_.block)) out_.write(some_stopped_, "true");
    }
    if (last.labels.empty()) return;
    // A branch is like a switch with a case for `true`.
    std::vector<std::pair<std::string, std::string>> cases;  // Each value, and its label.
    if (last.opcode == "br" && last.labels.size() == 2) cases.emplace_back("true", last.labels[0]);
    for (std::string_view rest = last.opcode == "switch" ? case_list(last) : ""; !trim(rest).empty();) {
      llvm::take_type(rest);
      cases.emplace_back(llvm::take_value(rest), last.labels.at(cases.size() + 1));
      for (int word = 0; word < 3; ++word) llvm::take_token(rest);  // The comma, `label` and the name.
    }
    std::string others = mask;
    for (const auto& [value, label] : cases) {
      const std::string taken = lanes_where(last.operands[0], value);
      send(taken, label);
      others = out_.add("xor i32 ", others, ", ", taken);
    }
    send(others, last.opcode == "switch" ? last.labels.front() : last.labels.back());
  }

  static std::string_view case_list(const llvm::Instruction& choice) {
    return llvm::inside(
        std::string_view(choice.text).substr(0, choice.text.rfind(']') + 1).substr(choice.text.rfind('[')));
  }

  std::string lanes_where(const llvm::Value& tested, const std::string& value) {
    if (!values_.is_uniform(tested.text))
      return out_.those_with(values_.mask, values_.vector(tested), {tested.type, value});
    return out_.add("select i1 ", out_.add("icmp eq ", tested.type, ' ', tested.text, ", ", value), ", i32 ",
                    values_.mask, ", i32 0");
  }

  void send(const std::string& mask, const std::string& label) {
    const size_t target = shapes_.flow.index(label);
    out_.write(sent_[target], out_.add("or i32 ", out_.read(sent_[target]), ", ", mask));
    const auto& instructions = thread_.blocks[target].instructions;
    if (instructions[0].text == cat("ret i32 ", finished))
      out_.write(live_, out_.without(out_.read(live_), mask));
    for (const llvm::Instruction& phi : instructions) {
      if (phi.opcode != "phi") break;
      const size_t way =
          std::ranges::find(phi.labels, thread_.blocks[values_.block].label) - phi.labels.begin();
      if (shapes_.is_uniform(phi.result, target))
        out_.write(variables_[phi.result], phi.operands.at(way).text);
      else
        out_.write(variables_[phi.result], values_.vector(phi.operands.at(way)), mask);
    }
  }

  const llvm::Function& thread_;
  const Shapes& shapes_;
  const Selection& selection_;
  Writer out_;
  Values values_;
  std::optional<Memory> memory_;
  std::vector<llvm::Value> sent_;
  std::map<std::string, llvm::Value> variables_;  // For each phi and cell.
  const llvm::Value states_ = out_.variable(out_.vector_of("i32"), cat("splat (i32 ", finished, ')'));
  const llvm::Value least_ = out_.variable("i32", cat(finished));  // Of the states that lanes have returned.
  const llvm::Value live_ = out_.variable("i32");                  // The lanes that have not returned.
  const llvm::Value some_stopped_ = out_.variable("i1", "false");
};

}  // namespace

llvm::Function as_function(const std::string& region) {
  llvm::Function thread = llvm::parse_function(cat("define i32 @thread() {\n", region, "}\n"));
  remove_constant_cells(thread);
  return thread;
}

std::string for_one_group(const Shapes& shapes, llvm::Module& module, int level, const Selection& selection) {
  return GroupWriter(shapes, module, level, selection).write();
}

}  // namespace cp::cpu::lockstep
