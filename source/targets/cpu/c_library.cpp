#include "targets/cpu/c_library.hpp"

#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/cpu/abi.hpp"

namespace cp::cpu {
namespace {

// Whether this is a math function on double that GPUs have. Each has a form for float, whose name ends in f.
bool is_mathematics(std::string_view name) {
  return is_one_of(
      name,
      {"acos",     "acosh",  "asin",    "asinh",  "atan",      "atan2",     "atanh", "cbrt",      "ceil",
       "copysign", "cos",    "cosh",    "erf",    "erfc",      "exp",       "exp10", "exp2",      "expm1",
       "fabs",     "fdim",   "floor",   "fma",    "fmax",      "fmin",      "fmod",  "frexp",     "hypot",
       "ilogb",    "ldexp",  "lgamma",  "llrint", "llround",   "log",       "log10", "log1p",     "log2",
       "logb",     "lrint",  "lround",  "modf",   "nearbyint", "nextafter", "pow",   "remainder", "remquo",
       "rint",     "round",  "scalbln", "scalbn", "sin",       "sincos",    "sinh",  "sqrt",      "tan",
       "tanh",     "tgamma", "trunc",   "j0",     "j1",        "jn",        "y0",    "y1",        "yn"});
}

bool may_be_called(std::string_view name) {
  // The C library has no names with these prefixes. Any that stay undefined are caught after code generation.
  if (name.starts_with("llvm.") || name.starts_with("__cp_") || name.starts_with("_Z")) return true;
  // The last four multiply and divide _Complex numbers.
  if (is_one_of(name, {print_symbol, "__cxa_pure_virtual", "malloc", "free", "memcpy", "memmove", "memset",
                       "__mulsc3", "__muldc3", "__divsc3", "__divdc3"}))
    return true;
  return is_mathematics(name) || (name.ends_with('f') && is_mathematics(name.substr(0, name.size() - 1)));
}

}  // namespace

void fail_undefined(const std::string& symbol) {
  fail(CP_RESULT_ERROR_BUILD_FAILED, "the function '", policy::display_name(symbol),
       "' is used, but no image defines it");
}

void check_library_calls(const llvm::Module& module) {
  for (const llvm::Function& function : module.functions) {
    const std::string symbol = llvm::symbol_of(function.name);
    if (function.blocks.empty() && !may_be_called(symbol)) fail_undefined(symbol);
  }
}

}  // namespace cp::cpu
