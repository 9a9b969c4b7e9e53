#include "targets/cpu/region_loops.hpp"

#include <algorithm>

#include "targets/cpu/code.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {
namespace {

std::string hint(llvm::Module& module, std::string_view name, std::string_view value = {}) {
  return ", " +
         module.add_metadata(cat(R"(!{!"llvm.loop.)", name, '"', value.empty() ? "" : ", ", value, '}'));
}

// Runs `body` along each row, with x going up by `step`. The body ends in the block %cp.x.end, with the
// threads' least state in %cp.waits.
std::string along_rows(llvm::Module& module, const std::string& body, bool across_blocks, int step,
                       std::string hints) {
  hints += hint(module, "interleave.count", "i32 1") + hint(module, "unroll.disable");
  return cat("cp.entry:\n%cp.length = mul nuw nsw i32 %cp.ntid.x, ", across_blocks ? "%cp.blocks" : "1", R"(
      %cp.last.x = add i32 %cp.length, -1
      %cp.fits = icmp ult i32 %cp.last.x, )",
             max_block_threads * (across_blocks ? most_blocks_in_a_row : 1), R"(
      call void @llvm.assume(i1 %cp.fits)
      %cp.width = zext i32 %cp.ntid.x to i64
      br label %cp.row
    cp.row:
      %cp.tid.y = phi i32 [ 0, %cp.entry ], [ %cp.y, %cp.row.end ]
      %cp.tid.z = phi i32 [ 0, %cp.entry ], [ %cp.z, %cp.row.end ]
      %cp.base = phi i64 [ 0, %cp.entry ], [ %cp.base.next, %cp.row.end ]
      %cp.least.row = phi i32 [ )",
             finished, R"(, %cp.entry ], [ %cp.least.next, %cp.row.end ]
      br label %cp.x
    cp.x:
      %cp.tid.x = phi i32 [ 0, %cp.row ], [ %cp.x.next, %cp.x.end ]
      %cp.least = phi i32 [ %cp.least.row, %cp.row ], [ %cp.least.next, %cp.x.end ]
      %cp.column = zext i32 %cp.tid.x to i64
      %cp.item = add nuw nsw i64 %cp.base, %cp.column
      )",
             body, R"(
      %cp.least.next = call i32 @llvm.smin.i32(i32 %cp.least, i32 %cp.waits)
      %cp.x.next = add nuw nsw i32 %cp.tid.x, )",
             step, R"(
      %cp.x.more = icmp ult i32 %cp.x.next, %cp.length
      br i1 %cp.x.more, label %cp.x, label %cp.row.end, !llvm.loop )",
             module.add_metadata(cat("distinct !{!self", hints, '}')), R"(
    cp.row.end:
      %cp.base.next = add nuw nsw i64 %cp.base, %cp.width
      %cp.y.next = add nuw nsw i32 %cp.tid.y, 1
      %cp.y.more = icmp ult i32 %cp.y.next, %cp.ntid.y
      %cp.y = select i1 %cp.y.more, i32 %cp.y.next, i32 0
      %cp.carry = select i1 %cp.y.more, i32 0, i32 1
      %cp.z = add nuw nsw i32 %cp.tid.z, %cp.carry
      %cp.z.more = icmp ult i32 %cp.z, %cp.ntid.z
      br i1 %cp.z.more, label %cp.row, label %cp.exit
    cp.exit:
      ret i32 %cp.least.next
    )");
}

}  // namespace

std::string for_each_thread(llvm::Module& module, const RegionLoop& loop, const Selection& selection,
                            Vectorising vectorising, bool shares_state) {
  const std::string group = module.add_metadata("distinct !{}");
  const std::string in_group = cat(", !llvm.access.group ", group, '\n');
  std::string call = cat("%cp.result = ", loop.call, in_group);
  for (size_t axis = 0; shares_state && axis < 3; ++axis)
    call.insert(0, write_state(thread_id.value(axis), thread_id.offset + 4 * axis));
  std::string body =
      cat(call, "br label %cp.x.end\ncp.x.end:\n%cp.waits = bitcast i32 ", finished, " to i32\n");
  if (selection.records_states) {
    static_assert(offsetof(PausedThreads, state) == 0);
    body = cat(
        "%cp.own = getelementptr inbounds i32, ptr %cp.paused, i64 %cp.item\n%cp.now = ",
        selection.due ? "load i32, ptr %cp.own, align 4" + in_group : "bitcast i32 0 to i32\n",
        "%cp.due = icmp eq i32 %cp.now, ", selection.due.value_or(0),
        "\nbr i1 %cp.due, label %cp.call, label %cp.x.end\ncp.call:\n", call,
        "br label %cp.x.end\ncp.x.end:\n%cp.waits = phi i32 [ %cp.now, %cp.x ], [ %cp.result, %cp.call ]\n",
        "store i32 %cp.waits, ptr %cp.own, align 4", in_group);
  }
  std::string hints;
  if (vectorising == Vectorising::forbidden) hints = hint(module, "vectorize.width", "i32 1");
  if (vectorising == Vectorising::safe) hints = hint(module, "parallel_accesses", group);
  return along_rows(module, body, loop.across_blocks, 1, hints);
}

std::string for_each_piece(llvm::Module& module, const RegionLoop& loop, int lanes) {
  return along_rows(
      module,
      cat("%cp.first.x = bitcast i32 %cp.tid.x to i32\n%cp.first.item = trunc i64 %cp.item to i32\n",
          "%cp.waits = ", loop.call, "\nbr label %cp.x.end\ncp.x.end:\n"),
      loop.across_blocks, lanes, hint(module, "vectorize.width", "i32 1"));
}

bool uses_only_global_x(const llvm::Function& thread) {
  enum class Part { other, thread, block, size, block_start, item };
  std::map<std::string, Part, std::less<>> parts{{"%cp.item", Part::item},
                                                 {thread_id.value(0), Part::thread},
                                                 {block_id.value(0), Part::block},
                                                 {block_size.value(0), Part::size}};
  const ControlFlow flow(thread);
  std::set<const llvm::Instruction*> steps;  // Those that compute the sum.
  const auto part_of = [&](const llvm::Value& value) {
    return parts.contains(value.text) ? parts[value.text] : Part::other;
  };
  for (const size_t block : flow.forward_order()) {
    for (const llvm::Instruction& each : thread.blocks[block].instructions) {
      std::set<Part> used;
      for (const llvm::Value& operand : each.operands) used.insert(part_of(operand));
      // A 32-bit start of the block may have wrapped around, so it is not the same once it is extended.
      if (is_one_of(each.opcode, {"bitcast", "zext"}) && !used.contains(Part::block_start) &&
          each.type[0] == 'i')
        parts[each.result] = *used.begin();
      else if (each.opcode == "mul" && used == std::set{Part::block, Part::size})
        parts[each.result] = Part::block_start;
      else if (each.opcode != "add" || used != std::set{Part::thread, Part::block_start})
        continue;
      steps.insert(&each);
    }
  }
  return !any_instruction(thread, [&](const llvm::Instruction& each) {
    return !steps.contains(&each) && std::ranges::any_of(each.operands, [&](const llvm::Value& operand) {
      return is_shared_memory(operand.text) ||
             (part_of(operand) != Part::other && part_of(operand) != Part::size);
    });
  });
}

std::string for_each_warp(llvm::Module& module, const std::string& call) {
  return cat(R"(cp.entry:
      %cp.plane = mul i32 %cp.ntid.x, %cp.ntid.y
      %cp.volume = mul i32 %cp.plane, %cp.ntid.z
      br label %cp.warp
    cp.warp:
      %cp.first.item = phi i32 [ 0, %cp.entry ], [ %cp.next.item, %cp.warp ]
      %cp.least = phi i32 [ )",
             finished, R"(, %cp.entry ], [ %cp.least.next, %cp.warp ]
      %cp.waits = )",
             call, R"(
      %cp.least.next = call i32 @llvm.smin.i32(i32 %cp.least, i32 %cp.waits)
      %cp.next.item = add nuw nsw i32 %cp.first.item, 32
      %cp.more = icmp ult i32 %cp.next.item, %cp.volume
      br i1 %cp.more, label %cp.warp, label %cp.exit, !llvm.loop )",
             module.add_metadata(cat("distinct !{!self", hint(module, "vectorize.width", "i32 1"),
                                     hint(module, "unroll.disable"), '}')),
             R"(
    cp.exit:
      ret i32 %cp.least.next
    )");
}

}  // namespace cp::cpu
