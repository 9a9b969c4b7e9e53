#include "targets/cpu/debug_outline.hpp"

#include "ir/llvm/metadata.hpp"
#include "support/text.hpp"

namespace cp::cpu {
namespace {

// A record that declares a variable, with %nowhere for its address. Empty for any other record.
std::string declared_nowhere(const llvm::Instruction& record) {
  if (record.is_call("@llvm.dbg.declare")) {
    return cat("call void @llvm.dbg.declare(metadata ptr %nowhere, ", record.arguments().at(1),
               ", metadata !DIExpression()), !dbg ", record.location, '\n');
  }
  if (!record.opcode.starts_with("#dbg_declare(")) return {};
  const auto parts = llvm::split_list(llvm::inside(record.opcode));
  return cat("#dbg_declare(ptr %nowhere, ", parts.at(1), ", !DIExpression(), ", parts.back(), ")\n");
}

// One instruction for each line of each scope.
std::string body_of(llvm::Function& function, const llvm::Metadata& metadata) {
  std::string body = "%nowhere = alloca i64\n";
  std::set<std::string> places;
  for_each_instruction(function, [&](const llvm::Instruction& each) {
    if (each.is_debug_record()) {
      body += declared_nowhere(each);
    } else if (!each.location.empty() &&
               places.insert(metadata.field(each.location, "line") + metadata.field(each.location, "scope"))
                   .second) {
      body += cat("store volatile i8 0, ptr %nowhere, !dbg ", each.location, '\n');
    }
  });
  return body + "ret void\n";
}

}  // namespace

llvm::Module outline_of(llvm::Module module) {
  const llvm::Metadata metadata(module);
  llvm::Module outline{.name = module.name, .metadata = module.metadata};
  Strings kept;
  for (llvm::Function& function : module.functions) {
    if (function.name == "@llvm.dbg.declare")
      outline.declare("declare void @llvm.dbg.declare(metadata, metadata, metadata)");
    if (function.subprogram.empty() || metadata.field(function.subprogram, "flags") == "DIFlagArtificial")
      continue;
    const std::string name = cat("@cp.outline.", kept.size());
    outline.functions.push_back(
        llvm::parse_function(cat("define internal void ", name, "() noinline optnone nounwind !dbg ",
                                 function.subprogram, " {\n", body_of(function, metadata), "}\n")));
    kept.push_back("ptr " + name);
  }
  outline.globals.push_back({"@llvm.used", "appending", "global", cat('[', kept.size(), " x ptr]"),
                             cat('[', join(kept), ']'), R"(, section "llvm.metadata")"});
  return outline;
}

std::string outline_section(std::string_view bitcode) {
  return cat("@cp.outline = hidden constant [", bitcode.size(), " x i8] c", llvm::in_quotes(bitcode),
             ", section \".cp.outline\"\n");
}

}  // namespace cp::cpu
