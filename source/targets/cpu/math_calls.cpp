#include "targets/cpu/math_calls.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "targets/cpu/mathematics/table.hpp"
#include "targets/cpu/thread_loops.hpp"

namespace cp::cpu {
namespace {

constexpr std::string_view pure = "nounwind speculatable willreturn memory(none)";

struct Library {
  const mathematics::Table* table;
  int vector_bytes;
};

Library library_for([[maybe_unused]] int level) {
#ifdef __x86_64__
  if (level >= 4) return {&mathematics::table_64, 64};
  if (level == 3) return {&mathematics::table_32, 32};
#endif
  return {&mathematics::table_16, 16};
}

// One function of one library. Stored binaries import it by these names, so they must not change.
class Forms {
 public:
  Forms(std::string_view name, int vector_bytes)
      : scalar(cat(math_prefix, vector_bytes, '_', name)),
        element(name.ends_with('f') ? "float" : "double"),
        parameters(name == "powf" ? 2 : 1),
        native_lanes(vector_bytes / (name.ends_with('f') ? 4 : 8)) {}

  std::string vector(int lanes) const { return cat(scalar, '_', lanes); }

  bool fits(const llvm::Instruction& call) const {
    return call.type == element && call.operands.size() == parameters &&
           std::ranges::all_of(call.operands, [&](const llvm::Value& each) { return each.type == element; });
  }

  // Declares the two forms that the runtime has, and defines the others.
  void add_to(llvm::Module& module) const {
    Strings variants;
    for (const int lanes : {2, 4, 8, 16, 32}) {
      const std::string head = cat(type(lanes), ' ', vector(lanes), '(', list(type(lanes), "%x"), ") ", pure);
      // LLVM would delete an unused internal form before its vectoriser could call it. It never calls the one
      // for 32 lanes, which is for code in lockstep.
      const char* linkage = lanes == 32 ? "internal" : "hidden";
      module.functions.push_back(llvm::parse_function(
          lanes == native_lanes
              ? "declare " + head + " nonlazybind"
              : cat("define ", linkage, ' ', head, ' ', host_attributes, " {\n", in_pieces(lanes), "}\n")));
      if (lanes < 32)
        variants.push_back(cat("_ZGV_LLVM_N", lanes, std::string(parameters, 'v'), '_', scalar.substr(1), '(',
                               vector(lanes).substr(1), ')'));
    }
    module.declare(cat("declare ", element, ' ', scalar, '(', list(element, "%x"), ") ", pure,
                       R"( nonlazybind "vector-function-abi-variant"=")", join(variants, ","), '"'));
  }

  const std::string scalar;
  const std::string element;
  const size_t parameters;
  const int native_lanes;

 private:
  std::string type(int lanes) const { return cat('<', lanes, " x ", element, '>'); }

  std::string list(const std::string& of, const std::string& name) const {
    return parameters == 1 ? cat(of, ' ', name, 0) : cat(of, ' ', name, "0, ", of, ' ', name, 1);
  }

  // A line that defines `result` as `count` elements of two vectors of `lanes`.
  std::string pick(const std::string& result, int lanes, const std::string& first, const std::string& second,
                   int count, const std::function<int(int)>& source) const {
    Strings sources;
    for (int i = 0; i < count; ++i) sources.push_back(cat("i32 ", source(i)));
    return cat(result, " = shufflevector ", type(lanes), ' ', first, ", ", type(lanes), ' ', second, ", <",
               count, " x i32> <", join(sources), ">\n");
  }

  // A body that calls the native form for each piece of a longer vector, or once for a shorter one.
  std::string in_pieces(int lanes) const {
    std::string body;
    std::string whole = "poison";
    for (int first = 0; first < lanes; first += native_lanes) {
      const std::string piece = cat("%piece.", first, '.');
      for (size_t i = 0; i < parameters; ++i)
        body += pick(cat(piece, i), lanes, cat("%x", i), "poison", native_lanes,
                     [&](int at) { return (first + at) % lanes; });
      body += cat(piece, "result = call ", type(native_lanes), ' ', vector(native_lanes), '(',
                  list(type(native_lanes), piece), ")\n");
      body += pick(piece + "wide", native_lanes, piece + "result", "poison", lanes,
                   [&](int at) { return at % native_lanes; });
      body += pick(piece + "whole", lanes, whole, piece + "wide", lanes,
                   [&](int at) { return at < first ? at : lanes + at; });
      whole = piece + "whole";
    }
    return cat(body, "ret ", type(lanes), ' ', whole, '\n');
  }
};

// The C library's name for the function that is called: "expf" for @llvm.exp.f32.
std::string c_name(const llvm::Instruction& call) {
  const std::string& callee = call.callee;
  if (!call.is_call("@llvm.")) return callee.substr(1);
  const size_t start = std::size("@llvm.") - 1;
  return callee.substr(start, callee.rfind('.') - start) + (callee.ends_with(".f32") ? "f" : "");
}

}  // namespace

void call_own_mathematics(llvm::Module& module, int level) {
  const Library library = library_for(level);
  std::set<std::string> used;
  for (llvm::Function& function : module.functions) {
    for_each_instruction(function, [&](llvm::Instruction& call) {
      if (!call.is_call("@") || call.result.empty()) return;
      const std::string name = c_name(call);
      if (std::ranges::none_of(*library.table, [&](const auto& each) { return each.name == name; })) return;
      const Forms forms(name, library.vector_bytes);
      const llvm::Function* callee = module.function(call.callee);
      if (!forms.fits(call) || callee == nullptr || !callee->blocks.empty()) return;
      Strings arguments;
      for (const auto& [type, value] : call.operands) arguments.push_back(cat(type, ' ', value));
      call.text = cat("call ", call.type, ' ', forms.scalar, '(', join(arguments), ')');
      call.callee = forms.scalar;
      used.insert(name);
    });
  }
  for (const std::string& name : used) Forms(name, library.vector_bytes).add_to(module);
}

void* math_function(const std::string& symbol) {
  const std::string name = '@' + symbol;
  if (!name.starts_with(math_prefix)) return nullptr;
  for (const int level : {1, 3, 4}) {
    const Library library = library_for(level);
    for (const mathematics::Function& function : *library.table) {
      const Forms forms(function.name, library.vector_bytes);
      if (name == forms.scalar) return function.scalar;
      if (name == forms.vector(forms.native_lanes)) return function.vector;
    }
  }
  return nullptr;
}

}  // namespace cp::cpu
