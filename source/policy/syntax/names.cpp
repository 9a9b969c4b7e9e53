#include "policy/syntax/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "policy/syntax/ranges.hpp"
#include "support/error.hpp"

namespace cp::policy {
namespace {

constexpr std::string_view variant_mark = "__cp_variant_";
constexpr size_t nowhere = std::string_view::npos;

// The C++ library gives up on symbols of over 1,024 characters, which CUTLASS's kernels exceed. Their
// qualified name still stands at the front.
std::string leading_name(std::string_view symbol) {
  std::string_view rest = symbol.substr(2);
  const bool nested = rest.starts_with('N');
  if (nested || rest.starts_with('L')) rest.remove_prefix(1);
  std::vector<std::string_view> parts;
  while (!rest.empty() && is_digit(rest[0]) && (nested || parts.empty())) {
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const uint64_t length = parse_number(rest.substr(0, digits)).value_or(UINT64_MAX);
    if (length > rest.size() - digits) return std::string(symbol);
    parts.push_back(rest.substr(digits, length));
    rest.remove_prefix(digits + length);
  }
  return parts.empty() ? std::string(symbol) : cat(join(parts, "::"), rest.starts_with('I') ? "<...>" : "");
}

// For linking, NVIDIA's compiler renames a static `x` to __nv_static_<n>_<n characters of the unit>_x.
std::string_view without_unit_prefix(std::string_view symbol) {
  constexpr std::string_view mark = "__nv_static_";
  if (!symbol.starts_with(mark)) return symbol;
  const std::string_view rest = symbol.substr(mark.size());
  const size_t digits = std::min(rest.find('_'), rest.size());
  const uint64_t length = parse_number(rest.substr(0, digits)).value_or(rest.size());
  return length < rest.size() && digits + length + 2 < rest.size() ? rest.substr(digits + length + 2)
                                                                   : symbol;
}

// Of several programs in one file, the Nth calls its own `x` x@N if another has an `x` too.
std::string_view copy_mark(std::string_view symbol) {
  const size_t at = symbol.rfind('@');
  return at != nowhere && parse_number(symbol.substr(at + 1)) ? symbol.substr(at) : std::string_view();
}

// One spelling for `k<unsigned, 3>` and `k<unsigned int, 3u>`, and for `const float*` and `float const*`.
std::string in_plain_spelling(std::string_view name) {
  std::string plain;
  std::string_view previous;
  bool leading_const = false;
  for (size_t at = 0, end = 0; at < name.size(); at = end) {
    while (end < name.size() && (std::isalnum(static_cast<unsigned char>(name[end])) || name[end] == '_'))
      ++end;
    end = std::max(end, at + 1);
    std::string_view token = name.substr(at, end - at);
    if (token == " ") continue;
    if (is_digit(token[0])) token = token.substr(0, token.find_last_not_of("uUlL") + 1);
    if (is_one_of(token, {"*", "&", ",", ">"}) && std::exchange(leading_const, false)) plain += "const";
    if (token == "const" && is_one_of(previous, {"<", ","})) {
      leading_const = true;
    } else if (token != "int" || !is_one_of(previous, {"unsigned", "long", "short"})) {
      plain += token;
    }
    previous = token;
  }
  return plain;
}

std::string demangle(std::string_view symbol) {
  std::string text(symbol);
  if (!symbol.starts_with("_Z")) return text;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> result(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, &status), std::free);
  if (status == -1) throw std::bad_alloc();
  return result ? result.get() : leading_name(symbol);
}

// The last position of `wanted` outside all brackets; an opening bracket counts as outside.
size_t find_last_outside(std::string_view text, char wanted) {
  int round = 0;
  int angle = 0;
  for (size_t at = text.size(); at-- > 0;) {
    const char c = text[at];
    round += (c == ')') - (c == '(');
    if (round == 0) angle += (c == '>') - (c == '<');
    if (c == wanted && round == 0 && angle == 0) return at;
  }
  return nowhere;
}

std::string_view without_return_type(std::string_view signature) {
  return signature.substr(find_last_outside(signature, ' ') + 1);
}

std::string_view without_group(std::string_view text, char open, char close) {
  return text.ends_with(close) ? text.substr(0, find_last_outside(text, open)) : text;
}

std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase(result, ' ');
  return result;
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  size_t p = 0;
  size_t t = 0;
  size_t star = nowhere;
  size_t resume = 0;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = t;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      ++p;
      ++t;
    } else if (star != nowhere) {
      p = star + 1;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == nowhere;
}

}  // namespace

std::string_view source_symbol(std::string_view symbol) {
  symbol = without_unit_prefix(symbol.substr(0, symbol.size() - copy_mark(symbol).size()));
  if (!symbol.starts_with("_Z")) return symbol;
  // Clang gives static things that the host must reach the hash of their unit.
  for (const std::string_view mark : {".intern.", ".static.", "__intern__", "__static__"}) {
    const size_t at = symbol.rfind(mark);
    if (at != nowhere && symbol.find_first_not_of("0123456789abcdef", at + mark.size()) == nowhere)
      return symbol.substr(0, at);
  }
  return symbol;
}

std::string display_name(std::string_view symbol) {
  const std::string_view copy = copy_mark(symbol);
  symbol = source_symbol(symbol);
  if (!symbol.starts_with("_Z")) return cat(symbol, copy);
  return cat(without_group(without_return_type(demangle(symbol)), '(', ')'), copy);
}

bool is_listed(const std::vector<std::string>& sorted_names, const std::string& symbol) {
  return !sorted_names.empty() && (std::ranges::binary_search(sorted_names, symbol) ||
                                   std::ranges::binary_search(sorted_names, display_name(symbol)));
}

Name::Name(std::string_view symbol) : whole_{std::string(symbol)} {
  if (!copy_mark(symbol).empty()) whole_.push_back(without_spaces(display_name(symbol)));
  // Without its mark, a name stands for every copy, and prefers one that has no mark.
  std::vector<std::string>& unmarked = copy_mark(symbol).empty() ? whole_ : partial_;
  symbol = source_symbol(symbol);
  if (symbol != whole_[0]) unmarked.emplace_back(symbol);
  if (!symbol.starts_with("_Z")) return;
  const std::string full = demangle(symbol);
  const std::string_view signature = without_return_type(full);
  const std::string_view name = without_group(signature, '(', ')');
  const std::string_view unqualified = name.substr(find_last_outside(name, ':') + 1);
  for (const std::string_view form : {std::string_view(full), signature, name})
    unmarked.push_back(without_spaces(form));
  if (name.ends_with('>')) respelled_ = {in_plain_spelling(name), in_plain_spelling(unqualified)};
  for (const std::string_view form :
       {without_group(name, '<', '>'), unqualified, without_group(unqualified, '<', '>')})
    partial_.push_back(without_spaces(form));
}

size_t Name::specificity(std::string_view pattern) const {
  // A long policy file meets every kernel, so the usual pattern is not copied.
  const std::string copy = pattern.find(' ') == nowhere ? "" : without_spaces(pattern);
  const std::string_view wanted = copy.empty() ? pattern : copy;
  if (std::ranges::find(whole_, wanted) != whole_.end()) return SIZE_MAX;
  // A glob sees a signature only if it spells one, or "*float*" would name every kernel that takes a float.
  const bool signatures = wanted.find('(') != nowhere;
  const auto fits = [&](const std::string& form) {
    return (signatures || !form.ends_with(')')) && glob_matches(wanted, form);
  };
  const auto is_respelled = [&](const std::string& form) {
    return wanted.starts_with(std::string_view(form).substr(0, form.find('<') + 1)) &&
           in_plain_spelling(pattern) == form;
  };
  if (std::ranges::none_of(whole_, fits) && std::ranges::none_of(partial_, fits) &&
      std::ranges::none_of(respelled_, is_respelled))
    return 0;
  return 1 + std::ranges::count_if(wanted, [](char c) { return c != '*' && c != '?'; });
}

bool matches(std::string_view pattern, std::string_view symbol) {
  return Name(symbol).specificity(pattern) != 0;
}

const cp_kernel_info_t& find_kernel(std::span<const cp_kernel_info_t> kernels, const std::string& name,
                                    std::string_view owner) {
  const auto exact =
      std::ranges::find_if(kernels, [&](const cp_kernel_info_t& kernel) { return kernel.symbol == name; });
  if (exact != kernels.end()) return *exact;
  std::set<std::string> known;
  std::map<std::string_view, const cp_kernel_info_t*> best;  // By symbol, since several builds may list one.
  size_t best_rank = 1;
  for (const cp_kernel_info_t& kernel : kernels) {
    if (*kernel.variant) continue;
    known.insert(kernel.name);
    const size_t rank = Name(kernel.symbol).specificity(name);
    if (rank > best_rank) best.clear();
    if (rank >= best_rank) best.emplace(kernel.symbol, &kernel);
    best_rank = std::max(rank, best_rank);
  }
  if (best.size() == 1) return *best.begin()->second;
  if (best.empty()) {
    const std::string hint = suggestion(name, {known.begin(), known.end()});
    fail(CP_RESULT_ERROR_NOT_FOUND, owner, " has no kernel '", name, "'",
         !hint.empty() || known.size() > 20 ? hint : cat("; it has ", known.empty() ? "none" : join(known)),
         name.find('<') == nowhere
             ? ""
             : cat(" (the build option --instantiate=", name, " makes it from a template)"));
  }
  std::string choices;
  for (const auto& [symbol, kernel] : best) choices += cat("\n  ", kernel->name, " (", symbol, ')');
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", name, "' names several kernels:", choices);
}

void validate_variant_name(std::string_view variant) {
  const auto allowed = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) || c == '_'); };
  if (variant.empty() || is_digit(variant[0]) || !std::ranges::all_of(variant, allowed))
    fail(CP_RESULT_ERROR_INVALID_POLICY, "the variant name '", variant, "' is no C identifier");
  if (split_variant(variant_symbol("k", variant)).second != variant)
    fail(CP_RESULT_ERROR_INVALID_POLICY, "the variant name '", variant, "' holds the reserved 'cp_variant_'");
  if (variant.find(range_mark) != nowhere)
    fail(CP_RESULT_ERROR_INVALID_POLICY, "the variant name '", variant, "' holds the reserved '", range_mark,
         "'");
}

std::string variant_symbol(std::string_view kernel, std::string_view variant) {
  return variant.empty() ? std::string(kernel) : cat(kernel, variant_mark, variant);
}

std::pair<std::string_view, std::string_view> split_variant(std::string_view symbol) {
  const size_t mark = symbol.rfind(variant_mark);
  if (mark == nowhere || mark == 0 || mark + variant_mark.size() == symbol.size()) return {symbol, {}};
  return {symbol.substr(0, mark), symbol.substr(mark + variant_mark.size())};
}

}  // namespace cp::policy
