#include "intrinsics.hpp"

#include <map>

#include "support/text.hpp"

namespace cp::hip {
namespace {

constexpr std::string_view theirs = "@llvm.amdgcn.";

// Computes %lane, the thread's place in its wavefront, %own, that in its warp of 32, and %half, their
// difference.
std::string lane_numbers(unsigned lanes) {
  std::string lines;
  for (const char* index : {"tid.x", "tid.y", "tid.z", "ntid.x", "ntid.y"})
    lines += cat('%', index, " = call i32 @llvm.nvvm.read.ptx.sreg.", index, "()\n");
  return cat(lines, R"(%rows = mul i32 %tid.z, %ntid.y
%row = add i32 %rows, %tid.y
%before = mul i32 %row, %ntid.x
%thread = add i32 %before, %tid.x
%lane = urem i32 %thread, )",
             lanes, R"(
%own = and i32 %lane, 31
%half = and i32 %lane, 32
)");
}

// Only a warp of 32 meets on the host. So a wavefront's other half shows as noise, which code that ignores it
// never sees.
std::string across_lanes(std::string_view name, unsigned lanes) {
  if (name.starts_with("mbcnt.")) {
    return cat(lane_numbers(lanes), R"(%wide = zext i32 %lane to i64
%bit = shl i64 1, %wide
%lower = sub i64 %bit, 1
%part = lshr i64 %lower, )",
               name.ends_with("hi") ? 32 : 0, R"(
%narrow = trunc i64 %part to i32
%counted = and i32 %narrow, %a
%count = call i32 @llvm.ctpop.i32(i32 %counted)
%result = add i32 %count, %b)");
  }
  const std::string start = lane_numbers(lanes) + "%active = call i32 @__cp_warp_active()\n";
  if (name == "wave.barrier") return start + "call void @__cp_warp_sync(i32 %active)";
  if (name == "ds.bpermute") {
    return start + R"(%source = lshr i32 %a, 2
%source.own = and i32 %source, 31
%source.half = and i32 %source, 32
%word = call i32 @__cp_warp_shuffle(i32 %active, i32 %b, i32 %source.own)
%near = icmp eq i32 %source.half, %half
%result = select i1 %near, i32 %word, i32 1515870810)";
  }
  if (!name.starts_with("ballot.")) return "";
  const std::string votes = start + R"(%vote = zext i1 %a to i32
%bit = shl i32 %vote, %own
%votes = call i32 @__cp_warp_or(i32 %active, i32 %bit)
)";
  if (name.ends_with("i32")) return votes + "%result = bitcast i32 %votes to i32";
  return votes + R"(%wide = zext i32 %votes to i64
%noisy = or i64 %wide, u0x5A5A5A5A00000000
%turn = zext i32 %half to i64
%result = call i64 @llvm.fshl.i64(i64 %noisy, i64 %noisy, i64 %turn))";
}

// The instructions are approximate, and these are exact. `type` is that of the first argument.
std::string mathematics(std::string_view name, const std::string& type, llvm::Module& declarations) {
  const std::string suffix = type == "float" ? ".f32" : ".f64";
  const auto of = [&](std::string_view function, std::string_view argument) {
    declarations.declare(cat("declare ", type, " @llvm.", function, suffix, '(', type, ')'));
    return cat("call ", type, " @llvm.", function, suffix, '(', type, ' ', argument, ')');
  };
  if (name.starts_with("rcp.")) return cat("%result = fdiv ", type, " 1.0, %a");
  if (name.starts_with("sqrt.")) return "%result = " + of("sqrt", "%a");
  if (name.starts_with("rsq."))
    return cat("%root = ", of("sqrt", "%a"), "\n%result = fdiv ", type, " 1.0, %root");
  if (name.starts_with("exp2.")) return "%result = " + of("exp2", "%a");
  if (name.starts_with("log.")) return "%result = " + of("log2", "%a");
  if (name.starts_with("fract."))
    return cat("%whole = ", of("floor", "%a"), "\n%result = fsub ", type, " %a, %whole");
  if (!name.starts_with("frexp.")) return "";
  const std::string pair = cat("{ ", type, ", i32 }");
  const std::string frexp = cat(pair, " @llvm.frexp", suffix, ".i32(", type);
  declarations.declare(cat("declare ", frexp, ')'));
  return cat("%pair = call ", frexp, " %a)\n%result = extractvalue ", pair, " %pair, ",
             name.starts_with("frexp.exp") ? 1 : 0);
}

std::string fault(const std::string& name, llvm::Module& module) {
  const std::string message = cat("the stand-in cannot run ", name.substr(1));
  const std::string global = cat("@stand_in.lacks.", name.substr(theirs.size()));
  module.globals.push_back(
      {global, "private", "constant", cat('[', message.size() + 1, " x i8]"), cat("c\"", message, "\\00\"")});
  return cat("call void @__cp_fault(ptr ", global, ", ptr ", global, ", i32 0)\nunreachable");
}

}  // namespace

void define_intrinsics(llvm::Module& module, unsigned lanes) {
  std::map<std::string, llvm::Instruction> calls;  // One of each.
  for (llvm::Function& function : module.functions) {
    for_each_instruction(function, [&](llvm::Instruction& each) {
      if (!each.is_call(theirs)) return;
      calls.emplace(each.callee, each);
      const std::string ours = "@stand_in." + each.callee.substr(theirs.size());
      each = llvm::Instruction(llvm::renamed(each.str(), {{each.callee, ours}}));
    });
  }
  std::erase_if(module.functions, [](const llvm::Function& each) { return each.name.starts_with(theirs); });
  for (const auto& [callee, call] : calls) {
    const std::string name = callee.substr(theirs.size());
    Strings parameters;
    for (const llvm::Value& operand : call.operands)
      parameters.push_back(cat(operand.type, " %", static_cast<char>('a' + parameters.size())));
    std::string body = across_lanes(name, lanes);
    if (body.empty() && !call.operands.empty()) body = mathematics(name, call.operands[0].type, module);
    body = body.empty() ? fault(callee, module)
                        : cat(body, "\nret ", call.type, call.type == "void" ? "" : " %result");
    module.functions.push_back(
        llvm::parse_function(cat("define internal ", call.type, " @stand_in.", name, '(', join(parameters),
                                 ") alwaysinline convergent nounwind {\nentry:\n", body, "\n}\n")));
  }
  for (const char* declaration :
       {"i32 @__cp_warp_active() convergent", "void @__cp_warp_sync(i32) convergent",
        "i32 @__cp_warp_or(i32, i32) convergent", "i32 @__cp_warp_shuffle(i32, i32, i32) convergent",
        "void @__cp_fault(ptr, ptr, i32)", "i32 @llvm.ctpop.i32(i32)", "i64 @llvm.fshl.i64(i64, i64, i64)"})
    module.declare(cat("declare ", declaration));
}

}  // namespace cp::hip
