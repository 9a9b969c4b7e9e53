#include "policy/syntax/rule.hpp"

#include <algorithm>
#include <cctype>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/line_ends.hpp"

namespace cp::policy {
namespace {

// Version 2 adds keep(40%) and ranges, which were errors before, so it is read whatever the version line
// says. Text with no version line must keep its meaning for good: users' files and bundles' rules have none.
constexpr uint64_t newest_version = 2;
constexpr size_t longest_name = 16384;  // A glob's cost is its length times the symbol's.
constexpr size_t most_steps = 64;
constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view line_shape = "; a line reads [target] kernel:operand=flags, as in 'gemm:1=stream'";

template <class... Parts>
[[noreturn]] void reject(const Parts&... parts) {
  fail(CP_RESULT_ERROR_INVALID_POLICY, parts...);
}

bool is_name_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) || byte >= 0x80 || c == '_' || c == '$' || c == '.';
}

// The first position outside quotes at which `wanted(position)` holds.
template <class Wanted>
size_t find_unquoted(std::string_view text, Wanted wanted) {
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') quoted = !quoted;
    if (!quoted && wanted(at)) return at;
  }
  if (quoted) reject("a quote is not closed");
  return nowhere;
}

std::string quoted_if_needed(const std::string& name, std::string_view also_plain) {
  const bool plain = std::ranges::all_of(
      name, [&](char c) { return is_name_character(c) || also_plain.find(c) != nowhere; });
  return plain ? name : cat('"', name, '"');
}

uint64_t parse_offset(std::string_view text) {
  const std::string lower = lower_case(text);
  if (lower.starts_with("0x") && lower.size() > 2 && lower.size() <= 10 &&
      lower.find_first_not_of("0123456789abcdef", 2) == nowhere)
    return std::stoull(lower, nullptr, 16);
  const auto number = parse_number(text);
  if (!number || *number > UINT32_MAX) reject("'+", text, "' is no byte offset; write it as in '0+16'");
  return *number;
}

// Parses the root of a path and returns the rest.
std::string_view parse_root(std::string_view text, Path& path) {
  const bool variable = text.starts_with('@');
  if (variable) text = trim(text.substr(1));
  const size_t end = find_unquoted(text, [&](size_t at) { return text[at] == '+' || text[at] == '['; });
  std::string_view root = trim(text.substr(0, end));
  const bool quoted = root.size() >= 2 && root.front() == '"' && root.find('"', 1) == root.size() - 1;
  if (quoted) root = root.substr(1, root.size() - 2);
  if (root.empty()) reject("the operand is missing; give a position, a name or @variable");
  const auto position = parse_number(root);
  if (!variable && position && *position <= UINT32_MAX) {
    path.position = static_cast<uint32_t>(*position);
  } else {
    const auto allowed = [&](char c) { return is_name_character(c) || (variable && c == ':'); };
    if ((!variable && is_digit(root[0])) || (!quoted && !std::ranges::all_of(root, allowed)))
      reject("'", root, "' is no operand; give a position from 0, a name or @variable");
    path.root = variable ? Path::Root::variable : Path::Root::name;
    path.name = root;
  }
  return end == nowhere ? std::string_view() : text.substr(end);
}

// Parses "[target] kernel".
void parse_head(std::string_view head, Rule& rule) {
  std::string_view target;
  if (const size_t quote = head.find('"'); quote != nowhere) {
    if (head.find('"', quote + 1) != head.size() - 1)
      reject("text follows the quoted kernel name", line_shape);
    target = trim(head.substr(0, quote));
    head = trim(head.substr(quote + 1, head.size() - quote - 2));
  } else if (const size_t space = head.find_first_of(" \t"); space < head.find_first_of("<(")) {
    target = head.substr(0, space);
    head = trim(head.substr(space));
    if (head.find_first_of(" \t") < head.find_first_of("<("))
      reject("too many words before the ':'; quote a kernel name that has spaces");
  }
  if (head.size() > longest_name)
    reject("the kernel's name is over the limit of ", longest_name, " characters");
  if (head.empty()) reject("the kernel is missing; '*' names every kernel");
  if (!std::ranges::all_of(target, [](char c) { return is_name_character(c) || c == '-'; }))
    reject("'", target,
           "' is no target; give one name such as sm_90, or quote a kernel name that has spaces");
  rule.target = lower_case(target);
  rule.kernel = head;
}

// Parses "flags [for range]".
void parse_tail(std::string_view tail, Rule& rule) {
  const std::string lower = lower_case(tail) + ' ';
  size_t word = nowhere;
  for (const std::string_view form : {" for ", "\tfor ", " for\t", "\tfor\t"})
    word = std::min(word, lower.find(form));
  if (word == nowhere && lower.find("block") != nowhere)
    reject("a range begins with 'for', as in 'stream for 8..64 blocks'");
  rule.policy = parse_policy(tail.substr(0, word));
  if (word != nowhere) rule.blocks = parse_range(tail.substr(word + 4));
}

Rule parse_rule(std::string_view line) {
  const size_t equals = find_unquoted(line, [&](size_t at) { return line[at] == '='; });
  if (equals == nowhere) reject("'", line, "' has no '='", line_shape);
  const std::string_view left = line.substr(0, equals);
  const size_t colon = find_unquoted(left, [&](size_t at) {
    return left[at] == ':' && left.substr(at + 1, 1) != ":" && (at == 0 || left[at - 1] != ':');
  });
  if (colon == nowhere) reject("'", line, "' has no ':' between kernel and operand", line_shape);
  if (const std::string_view word = left.substr(0, left.find_first_of(" \t"));
      word.starts_with("gfx") && (word.ends_with('+') || word.ends_with('-')) &&
      left.find(':', word.size()) != nowhere)
    reject("'", word, "' names modes; write '", left.substr(0, colon), "', as a policy holds in all of them");
  Rule rule;
  parse_head(trim(left.substr(0, colon)), rule);
  rule.path = parse_path(left.substr(colon + 1));
  parse_tail(line.substr(equals + 1), rule);
  return rule;
}

// Whether the line states the file's version; fails unless this library reads that version.
bool parse_version(std::string_view line, bool first) {
  if (lower_case(line.substr(0, 7)) != "version" || line.find(':') != nowhere) return false;
  if (!first) reject("'version' must be the first line");
  const auto version = parse_number(trim(line.substr(7)));
  if (!version || *version == 0)
    reject("'", line, "' is no version; did you mean 'version ", newest_version, "'?");
  if (*version > newest_version)
    reject("this is a version ", *version, " policy file, and this libcp reads up to version ",
           newest_version, "; use a newer libcp");
  return true;
}

}  // namespace

Path parse_path(std::string_view text) {
  Path path;
  std::string_view rest = parse_root(trim(text), path);
  while (!(rest = trim(rest)).empty()) {
    if (path.steps.size() == most_steps) reject("the operand is over the limit of ", most_steps, " steps");
    const size_t end = std::min(rest.find_first_of("+[", 1), rest.size());
    const std::string_view inside = trim(rest.substr(1, end - 1));
    if (rest[0] == '[') {
      if (inside != "]") reject("'", rest, "' is no table; '[]' names every pointer in one");
      path.steps.push_back({.table = true});
    } else {
      path.steps.push_back({.offset = parse_offset(inside)});
    }
    rest.remove_prefix(end);
  }
  return path;
}

std::vector<Rule> parse_rules(std::string_view text, std::string_view source) {
  policy_limit.check(text.size(), source);
  std::vector<Rule> rules;
  size_t number = 0;
  bool first = true;
  std::string lines(text);
  end_lines_with_lf(lines);
  for (std::string_view line : split(lines, '\n')) {
    ++number;
    line = without_bom(line);  // Joined files may have a byte-order mark on any line.
    try {
      if (line.find('\0') != nowhere) reject("the line holds a zero byte; policies are UTF-8 text");
      line = trim(line.substr(0, find_unquoted(line, [&](size_t at) { return line[at] == '#'; })));
      if (line.empty()) continue;
      if (line.find("\xEF\xBB\xBF") != nowhere) reject("the line holds an invisible byte-order mark");
      if (!parse_version(line, first)) {
        rules.push_back(parse_rule(line));
        rules.back().source = cat(source, ':', number);
      }
      first = false;
    } catch (const Error& error) {
      reject(source, ':', number, ": ", error.what());
    }
  }
  // Within one text, a line with a range beats one without, as a later line does.
  std::ranges::stable_partition(rules, [](const Rule& rule) { return !rule.blocks.limited(); });
  return rules;
}

std::string to_string(const Path& path) {
  std::string text = path.root == Path::Root::position ? cat(path.position)
                     : path.root == Path::Root::name   ? quoted_if_needed(path.name, "")
                                                       : cat('@', quoted_if_needed(path.name, ""));
  for (const Path::Step& step : path.steps) text += step.table ? "[]" : cat('+', step.offset);
  return text;
}

std::string to_string(const Rule& rule) {
  return cat(rule.target, rule.target.empty() ? "" : " ", quoted_if_needed(rule.kernel, "*?"), ':',
             to_string(rule.path), '=', to_string(rule.policy),
             rule.blocks.limited() ? " for " + to_string(rule.blocks) : "");
}

uint64_t format_version(const std::vector<Rule>& rules) {
  const auto is_new = [](const Rule& rule) {
    return rule.blocks.limited() || ((rule.policy.load | rule.policy.store) & CP_ACCESS_KEEP_SHARE);
  };
  return std::ranges::any_of(rules, is_new) ? 2 : 1;
}

bool is_for_target(const Rule& rule, std::string_view target) {
  // A line for gfx942 holds in all of that processor's modes, such as gfx942:xnack-.
  if (rule.target.empty() || rule.target == target.substr(0, target.find(':'))) return true;
  // Only NVIDIA's suffixes refine a target: gfx90a is no kind of gfx90.
  return target.starts_with("sm_") && (target.ends_with('a') || target.ends_with('f')) &&
         target.substr(0, target.size() - 1) == rule.target;
}

}  // namespace cp::policy
