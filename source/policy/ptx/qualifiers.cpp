#include "policy/ptx/qualifiers.hpp"

#include <algorithm>

namespace cp::policy::ptx {
namespace {

constexpr cp_access_flags_t priority_flags = CP_ACCESS_STREAM | CP_ACCESS_KEEP | share_bits;
constexpr std::string_view hint_qualifier = ".L2::cache_hint";

std::string name_of(Hint hint) {
  if (hint.kept_percent == 0) return "evict_first";
  return hint.kept_percent == 100 ? "evict_last" : cat("keep_", hint.kept_percent);
}

// An instruction taken apart.
struct Statement {
  Statement(const Unit& unit, const Site& site) {
    Lexer lexer(unit.name, unit.text, site.range, site.line);
    if (lexer.accept('@')) {
      guard = lexer.accept('!') ? "@!" : "@";
      guard.append(lexer.take().text) += ' ';
    }
    name = lexer.take().text;
    while (lexer.at(Token::Kind::directive)) qualifiers.push_back(lexer.take().text);
    operands.emplace_back();
    for (int depth = 0; !lexer.peek().is(';') && !lexer.at(Token::Kind::end);) {
      const bool spaced = lexer.peek().range.begin != lexer.taken_end();
      const Token token = lexer.take();
      depth += token.is('[') || token.is('{') || token.is('(') ? 1 : 0;
      depth -= token.is(']') || token.is('}') || token.is(')') ? 1 : 0;
      if (depth == 0 && token.is(',')) {
        operands.emplace_back();
      } else {
        operands.back().append(spaced && !operands.back().empty() ? " " : "").append(token.text);
      }
    }
  }

  bool has(std::string_view qualifier) const {
    return std::ranges::find(qualifiers, qualifier) != qualifiers.end();
  }
  void remove(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) std::erase(qualifiers, word);
  }
  void remove_prefixed(std::string_view prefix) {
    std::erase_if(qualifiers, [&](std::string_view word) { return word.starts_with(prefix); });
  }
  // Before the prefetch size and the type, which the grammar puts last.
  void insert(std::string_view qualifier) {
    const auto late = [&](std::string_view word) {
      return word == ".cp_mask" || word.starts_with(".L2::") || bits_of(word) != 0 || word == ".v2" ||
             word == ".v4" || word == ".v8" || (word == ".nc" && !qualifier.starts_with(".L"));
    };
    qualifiers.insert(std::ranges::find_if(qualifiers, late), qualifier);
  }
  // The hint is the last operand, but for a byte mask.
  std::vector<std::string>::iterator hint_end() { return operands.end() - (has(".cp_mask") ? 1 : 0); }
  void remove_hint() {
    if (has(hint_qualifier) && operands.size() > 2) operands.erase(hint_end() - 1);
    remove({hint_qualifier});
  }
  std::string text() const { return cat(guard, name, join(qualifiers, ""), ' ', join(operands)); }

  std::string guard;
  std::string_view name;
  std::vector<std::string_view> qualifiers;
  std::vector<std::string> operands;
};

class Lowering {
 public:
  Lowering(const Unit& unit, const Dialect& dialect, const Site& site, cp_access_flags_t flags)
      : dialect_(dialect), site_(site), statement_(unit, site), wanted_(flags), flags_(flags) {}

  Lowered run() {
    if (flags_ & CP_ACCESS_BYPASS_L2) {
      drop(CP_ACCESS_BYPASS_L2, no_bypass);
      flags_ |= CP_ACCESS_STREAM;
    }
    if (site_.form == Site::Form::fixed) {
      drop(flags_, cat(statement_.name, " takes no cache qualifier in this form"),
           CP_RESULT_ERROR_POLICY_REFUSED);
    } else if (site_.form == Site::Form::plain) {
      lower_plain();
    } else {
      lower_copy();
    }
    Rewrite& rewrite = result_.rewrite;
    if (rewrite.outcome == CP_OUTCOME_PRESERVED) return std::move(result_);
    if (!rewrite.reason.empty()) rewrite.outcome = flags_ ? CP_OUTCOME_APPROXIMATED : CP_OUTCOME_UNSUPPORTED;
    if (flags_ == 0) return std::move(result_);
    rewrite.applied = flags_;
    const bool traps = site_.form == Site::Form::async && statement_.has(hint_qualifier);
    const std::string preamble = traps ? hide_shared_address() : "";
    rewrite.after = statement_.text();
    result_.text = traps ? cat("{ ", preamble, rewrite.after, "; }") : rewrite.after + ';';
    return std::move(result_);
  }

 private:
  // Gives up those of `flags` that are asked for. The first reason stands.
  void drop(cp_access_flags_t flags, std::string_view reason,
            cp_result_t refusal = CP_RESULT_ERROR_UNSUPPORTED) {
    if ((flags_ & flags) && result_.rewrite.reason.empty()) {
      result_.rewrite.reason = reason;
      result_.rewrite.refusal = refusal;
    }
    flags_ &= ~flags;
  }

  void preserve(std::string_view qualifier) {
    result_.rewrite = {.outcome = CP_OUTCOME_PRESERVED,
                       .reason = cat("the kernel may rely on ", qualifier, " for coherence")};
  }

  void set_hint() {
    statement_.remove_hint();
    if (!(flags_ & priority_flags)) return;
    result_.hint = Hint{flags_ & CP_ACCESS_KEEP ? 100 : kept_percent(flags_)};
    statement_.insert(hint_qualifier);
    statement_.operands.insert(statement_.hint_end(), cat(dialect_.prefix, name_of(*result_.hint)));
  }

  // The cache operator that keeps the access at least as coherent as both the kernel and the flags ask.
  std::string_view strong_operator() const {
    const bool loads = statement_.name != "st";
    if (statement_.has(".cv") || statement_.has(".wt") ||
        (flags_ & (CP_ACCESS_VOLATILE | CP_ACCESS_WRITE_THROUGH)))
      return loads ? ".cv" : ".wt";
    // With .nc, ptxas ignores .cg.
    return (statement_.has(".cg") && !statement_.has(".nc")) || (flags_ & CP_ACCESS_BYPASS_L1) ? ".cg" : "";
  }

  void lower_plain() {
    const std::string_view strong = strong_operator();
    const bool hints = dialect_.no_hints.empty();
    if (!strong.empty() && (wanted_ == CP_ACCESS_CACHED || (wanted_ == CP_ACCESS_STREAM && !hints)))
      return preserve(strong);
    const bool keep_in_l1 = !hints && (flags_ & CP_ACCESS_KEEP) && strong.empty() && dialect_.version >= 74;
    if (!hints) drop(strong.empty() ? CP_ACCESS_KEEP | share_bits : priority_flags, dialect_.no_hints);
    if (keep_in_l1) flags_ |= CP_ACCESS_KEEP;
    if (flags_ == 0) return;

    if (statement_.name == "ldu") statement_.name = "ld";
    statement_.remove({".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt"});
    statement_.remove_prefixed(".L1::");
    statement_.remove_prefixed(".L2::evict_");
    if (flags_ & (priority_flags | CP_ACCESS_CACHED | CP_ACCESS_VOLATILE)) statement_.remove_hint();
    if (!strong.empty()) return lower_strong(strong);
    const bool loads = statement_.name == "ld";
    if (flags_ & CP_ACCESS_CACHED) return statement_.insert(loads ? ".ca" : ".wb");
    if (keep_in_l1) return statement_.insert(".L1::evict_last");
    if (flags_ & CP_ACCESS_STREAM) return statement_.insert(".cs");
    set_hint();
  }

  void lower_strong(std::string_view strong) {
    statement_.remove({".nc"});
    // .volatile takes no hint. ptxas makes the same of .relaxed.sys, and of .cv and .wt.
    const bool hinted = (flags_ & priority_flags) != 0;
    if (!(flags_ & CP_ACCESS_VOLATILE) || (hinted && statement_.has(".b128") && dialect_.version < 84)) {
      statement_.insert(strong);
    } else {
      statement_.remove({".weak"});
      statement_.qualifiers.insert(statement_.qualifiers.begin(), hinted ? ".relaxed.sys" : ".volatile");
    }
    if (hinted) set_hint();
  }

  void lower_copy() {
    drop(CP_ACCESS_VOLATILE | CP_ACCESS_WRITE_THROUGH,
         "an asynchronous copy has no volatile or write-through form", CP_RESULT_ERROR_POLICY_REFUSED);
    if (!dialect_.no_hints.empty()) drop(priority_flags, dialect_.no_hints);
    // Bulk copies never pass through L1.
    if (site_.form == Site::Form::async) {
      if (flags_ == CP_ACCESS_CACHED && statement_.has(".cg")) return preserve(".cg");
      const bool whole = statement_.operands.size() > 2 && integer_value(statement_.operands[2]) == 16U;
      if (!whole && !statement_.has(".cg"))
        drop(CP_ACCESS_BYPASS_L1, "cp.async bypasses L1 only for copies of 16 bytes",
             CP_RESULT_ERROR_POLICY_REFUSED);
      if (flags_ & CP_ACCESS_BYPASS_L1)
        std::ranges::replace(statement_.qualifiers, std::string_view(".ca"), std::string_view(".cg"));
    }
    if (flags_ & (priority_flags | CP_ACCESS_CACHED)) set_hint();
  }

  // Given a hint and a shared address that is uniform, or has a uniform addend, ptxas can emit an illegal
  // instruction. A permutation that picks nothing from a varying register makes the address look like the
  // thread's own. It leaves out the constant part, so that ptxas sees the same permutation in neighbouring
  // copies, and they go on sharing one register. Returns the instructions that must come first.
  std::string hide_shared_address() {
    std::string& operand = statement_.operands[0];
    const size_t end = std::min(operand.find_first_of("+-]"), operand.size());
    const size_t begin = std::min<size_t>(1, end);
    const std::string copy = dialect_.prefix + "shared";
    const std::string own = dialect_.prefix + "own";
    const auto move_by = [&](std::string_view operation) {
      return site_.shared_offset == 0 ? ""
                                      : cat(operation, copy, ", ", copy, ", ", site_.shared_offset, "; ");
    };
    std::string preamble =
        cat(".reg .b32 ", copy, ", ", own, "; mov.u32 ", own, ", ", dialect_.varying, "; ");
    // cvt also takes a register of 64 bits.
    preamble += cat(site_.shared_in_register ? "cvt.u32.u32 " : "mov.u32 ", copy, ", ",
                    trim(std::string_view(operand).substr(begin, end - begin)), "; ");
    preamble +=
        cat(move_by("sub.s32 "), "prmt.b32 ", copy, ", ", copy, ", ", own, ", 0x3210; ", move_by("add.s32 "));
    operand = cat('[', copy, operand.substr(end));
    return preamble;
  }

  const Dialect& dialect_;
  const Site& site_;
  Statement statement_;
  cp_access_flags_t wanted_;
  cp_access_flags_t flags_;  // What is still being honoured.
  Lowered result_;
};

}  // namespace

uint32_t architecture(std::string_view target) {
  if (!target.starts_with("sm_") && !target.starts_with("compute_")) return 0;
  target.remove_prefix(target.find('_') + 1);
  if (target.ends_with('a') || target.ends_with('f')) target.remove_suffix(1);
  return target.size() <= 4 ? static_cast<uint32_t>(parse_number(target).value_or(0)) : 0;
}

Dialect::Dialect(const Unit& unit, std::string_view target) : prefix("%cp_") {
  const std::vector<std::string_view> parts = split(unit.version, '.');
  version = static_cast<uint32_t>(10 * parse_number(parts.front()).value_or(0) +
                                  parse_number(parts.back()).value_or(0));
  const uint32_t written_for = architecture(unit.target);
  raise_target = written_for < 80;
  if (architecture(target) < 80) {
    no_hints = no_priorities;
  } else if (version < 74) {
    no_hints = cat("L2 eviction priorities need PTX 7.4, and ", unit.name, " is PTX ", unit.version);
  } else if (written_for < 70) {
    // Code for these may rely on warps that run in step, which a later .target would take away.
    no_hints =
        cat("L2 eviction priorities need a .target of sm_70 or later, and ", unit.name, " has ", unit.target);
  }
  // Most kernels hold %tid.x anyway, so it costs no register. But ptxas knows that it is zero in a block that
  // must be one thread wide.
  const auto is_one_wide = [](const Function& function) { return function.required_block[0] == 1; };
  varying = std::ranges::any_of(unit.functions, is_one_wide) ? "%laneid" : "%tid.x";
  // Lowered text may be lowered again.
  if (unit.text.find(prefix) != std::string_view::npos) prefix = cat("%cp", unit.text.size(), '_');
}

std::string hint_definition(const Dialect& dialect, Hint hint) {
  const std::string reg = cat(dialect.prefix, name_of(hint));
  const uint32_t percent = hint.kept_percent;
  const bool whole = percent == 0 || percent == 100;
  return cat(" .reg .b64 ", reg,
             "; createpolicy.fractional.L2::", whole ? name_of(hint) : "evict_last.L2::evict_first", ".b64 ",
             reg, ", ", whole ? "1.0" : cat("0.", percent / 10, percent % 10), ';');
}

Lowered lower_access(const Unit& unit, const Dialect& dialect, const Site& site, cp_access_flags_t flags) {
  if (flags == 0) return {.text = instruction_text(unit, site) + ';'};
  return Lowering(unit, dialect, site, flags).run();
}

std::string instruction_text(const Unit& unit, const Site& site) { return Statement(unit, site).text(); }

}  // namespace cp::policy::ptx
