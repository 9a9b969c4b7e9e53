// Random structured kernels, whose attribution is worked out on their syntax tree.
#include <array>
#include <map>
#include <random>
#include <utility>

#include "lowering.hpp"

using namespace cp;
using namespace cp::policy;
using namespace cp::policy::testing;

namespace {

constexpr std::array<const char*, 5> operand_names{"0", "1", "3+16", "2[]", "@lut"};
constexpr size_t register_count = operand_names.size();

constexpr const char* body_prologue =
    "cvta.to.global.u64 %d0, %a; cvta.to.global.u64 %d1, %b; ld.param.u64 %d7, [s+16]; cvta.to.global.u64 "
    "%d2, %d7;\n"
    "mad.wide.u32 %d7, %r0, 8, %c; ld.global.u64 %d7, [%d7]; cvta.to.global.u64 %d3, %d7; mov.u64 %d4, lut;\n"
    "ld.param.u64 %d8, [s+24];\n";  // An integer, though nothing says so.
constexpr const char* outer_declarations =
    ".global .u32 lut[64];\n.func (.param .b64 out) second(.param .b64 x, .param .b64 y) {\n"
    ".reg .b64 %v; ld.param.b64 %v, [y]; st.param.b64 [out], %v; ret; }\n";

struct Statement {
  enum Kind { assign, select, guarded, access, branch, loop, scope, kinds } kind = assign;
  size_t to = 0;
  size_t from = 0;
  size_t other = 0;
  size_t id = 0;
  std::vector<Statement> body;
  std::vector<Statement> alternative;
};

using State = std::array<unsigned, register_count>;  // A bit for each operand that a register may hold.

class Kernel {
 public:
  explicit Kernel(unsigned seed) : random_(seed), text_(body_prologue) {
    State state{};
    for (size_t index = 0; index < register_count; ++index) state[index] = 1U << index;
    interpret(generate(0), state);
  }

  std::string text() const { return kernel(text_, outer_declarations); }
  std::map<size_t, unsigned> expected;  // By the offset that marks each access.

 private:
  size_t pick(size_t count) { return random_() % count; }

  std::string assignment(const std::string& to, const std::string& from, const std::string& other) {
    const std::array forms{cat("mov.b64 ", to, ", ", from, ";"),
                           cat("add.s64 ", to, ", %d8, ", from, ";"),
                           cat("mad.wide.s32 ", to, ", %r0, 4, ", from, ";"),
                           cat("and.b64 ", to, ", ", from, ", -16;"),
                           cat("and.b64 %d7, ", other, ", 12; sub.s64 ", to, ", ", from, ", %d7;"),
                           cat("{ .local .b8 t[16]; st.local.v2.u64 [t], {", other, ", ", from,
                               "}; ld.local.u64 ", to, ", [t+8]; }"),
                           cat("{ .param .b64 x, y, z; st.param.b64 [x], ", other, "; st.param.b64 [y], ",
                               from, "; call (z), second, (x, y); ld.param.b64 ", to, ", [z]; }")};
    return forms[pick(forms.size())];
  }

  std::vector<Statement> generate(int depth) {
    std::vector<Statement> block(depth == 0 ? 10 : 1 + pick(4));
    for (Statement& s : block) {
      const size_t kind =
          pick(3) == 0 ? size_t{Statement::access} : pick(depth < 3 ? Statement::kinds : Statement::branch);
      s = {static_cast<Statement::Kind>(kind), pick(register_count), pick(register_count),
           pick(register_count), ++ids_};
      const std::string to = cat("%d", s.to);
      const std::string from = cat("%d", s.from);
      const std::string other = cat("%d", s.other);
      if (s.kind == Statement::assign) {
        text_ += assignment(to, from, other);
      } else if (s.kind == Statement::select) {
        text_ += cat("selp.b64 ", to, ", ", from, ", ", other, ", %p;");
      } else if (s.kind == Statement::guarded) {
        text_ += cat("@%p mov.b64 ", to, ", ", from, ";");
      } else if (s.kind == Statement::access) {
        text_ += pick(2) ? cat("ld.global.u8 %r1, [", from, '+', s.id, "];")
                         : cat("st.u8 [", from, '+', s.id, "], %r1;");
      } else if (s.kind == Statement::branch) {
        text_ += cat("@%p bra else", s.id, ";\n");
        s.body = generate(depth + 1);
        text_ += cat("bra end", s.id, "; else", s.id, ":\n");
        s.alternative = generate(depth + 1);
        text_ += cat("end", s.id, ':');
      } else {
        text_ += s.kind == Statement::loop
                     ? "{ again:\n"
                     : cat("{ mov.b64 %d7, ", from, "; { .reg .b64 ", to, "; mov.b64 ", to, ", %d7;\n");
        s.body = generate(depth + 1);
        text_ += s.kind == Statement::loop ? "@%p bra again; }" : "} }";
      }
      text_ += '\n';
    }
    return block;
  }

  static State unite(State one, const State& other) {
    for (size_t index = 0; index < register_count; ++index) one[index] |= other[index];
    return one;
  }

  State interpret(const std::vector<Statement>& block, State state) {
    for (const Statement& s : block) {
      if (s.kind == Statement::assign) state[s.to] = state[s.from];
      if (s.kind == Statement::select) state[s.to] = state[s.from] | state[s.other];
      if (s.kind == Statement::guarded) state[s.to] |= state[s.from];
      if (s.kind == Statement::access) expected[s.id] |= state[s.from];
      if (s.kind == Statement::branch)
        state = unite(interpret(s.body, state), interpret(s.alternative, state));
      if (s.kind == Statement::loop) {
        for (State before{}; before != state;) state = unite(before = state, interpret(s.body, state));
        state = interpret(s.body, state);
      }
      if (s.kind == Statement::scope) {
        const unsigned hidden = std::exchange(state[s.to], unsigned{state[s.from]});
        state = interpret(s.body, state);
        state[s.to] = hidden;
      }
    }
    return state;
  }

  std::mt19937 random_;
  std::string text_;
  size_t ids_ = 0;
};

}  // namespace

TEST_CASE("Generated kernels get exactly their known attribution") {
  std::map<cp_outcome_t, size_t> totals;
  for (unsigned seed = 0; seed < 500; ++seed) {
    const Kernel generated(seed);
    for (size_t operand = 0; operand < operand_names.size(); ++operand) {
      std::map<size_t, cp_outcome_t> expected;
      size_t applied = 0;
      for (const auto& [id, origins] : generated.expected) {
        if (!(origins >> operand & 1)) continue;
        const bool alone = origins == 1U << operand;
        ++totals[expected[id] = alone ? CP_OUTCOME_APPLIED : CP_OUTCOME_AMBIGUOUS];
        applied += alone ? 1 : 0;
      }
      const Lowered result =
          lower(generated.text(), rules(cat("k:", operand_names[operand], "=stream,best_effort")));
      std::map<size_t, cp_outcome_t> found;
      for (const Entry& entry : result.report.entries)
        found[std::stoul(entry.before.substr(entry.before.find('+')))] = entry.outcome;
      CAPTURE(seed, operand_names[operand], generated.text());
      REQUIRE(found == expected);
      REQUIRE(count(result.text, ".cs.") == applied);
      REQUIRE(result.code == (expected.empty() ? CP_RESULT_ERROR_INVALID_POLICY : CP_RESULT_SUCCESS));
    }
  }
  CHECK(totals[CP_OUTCOME_APPLIED] > 1000);
  CHECK(totals[CP_OUTCOME_AMBIGUOUS] > 1000);
}
