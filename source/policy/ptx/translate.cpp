// Finds a function's accesses, stores and calls, and what it shows about which values are integers.
#include <algorithm>
#include <array>

#include "policy/marker.hpp"
#include "policy/ptx/struct_copy.hpp"
#include "policy/ptx/tensor_maps.hpp"
#include "policy/ptx/values.hpp"

namespace cp::policy::ptx {
namespace {

using flow::integer_node;
using flow::Op;
using flow::Value;
using Form = flow::Access::Form;

// Instructions with an address or handle that move none of an operand's data through the data caches.
constexpr std::array<std::string_view, 21> harmless_opcodes{"applypriority", "clusterlaunchcontrol",
                                                            "createpolicy",  "discard",
                                                            "fence",         "ldmatrix",
                                                            "mbarrier",      "prefetch",
                                                            "prefetchu",     "stmatrix",
                                                            "suld",          "suq",
                                                            "sured",         "sust",
                                                            "tcgen05",       "tensormap",
                                                            "tex",           "tld4",
                                                            "txq",           "wgmma",
                                                            "membar"};

constexpr std::array<std::string_view, 5> order_qualifiers{".volatile", ".relaxed", ".acquire", ".release",
                                                           ".mmio"};

// The driver's own functions, which keep no pointer and touch no data that a policy is meant for.
constexpr std::array<std::string_view, 5> system_calls{"vprintf", "__assertfail", "free", "malloc",
                                                       "__nv_aligned_device_malloc_impl"};

template <size_t Size>
bool among(const std::array<std::string_view, Size>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

class Translator {
 public:
  Translator(Program& program, uint32_t function)
      : program_(program),
        source_(program.sources[function]),
        graph_(program.flow.functions[function]),
        code_(parse_code(program.units[source_.unit], *source_.function)),
        values_(program, function, code_),
        tensor_maps_(code_, values_, graph_) {}

  void run() {
    for (const Declaration& declaration :
         std::span(code_.declarations).subspan(code_.formal_registers.size())) {
      // Each launch has shared memory of its own, so a kernel's clone need not share the declaration.
      if (declaration.space == Space::global || declaration.space == Space::constant ||
          (declaration.space == Space::shared && !graph_.kernel))
        source_.statics.push_back(declaration);
    }
    for (const std::string_view name : code_.mentioned) program_.mention(source_.unit, name);
    for (at_ = 1; at_ < code_.instructions.size(); ++at_) {
      translate();
      // Finishing as it goes keeps the nodes roughly in the order in which the solver needs them.
      values_.finish();
    }
  }

 private:
  const Instruction& instruction() const { return code_.instructions[at_]; }
  bool has(std::string_view qualifier) const { return code_.has(instruction(), qualifier); }
  std::span<const Atom> operand(size_t index) const { return code_.operand(instruction(), index); }

  uint32_t add_site(const Site& site) {
    source_.sites.push_back(site);
    return static_cast<uint32_t>(source_.sites.size() - 1);
  }

  void add_access(Value address, cp_access_kind_t kind, Form form, Site::Form site) {
    const auto qualifiers = code_.qualifiers(instruction());
    const bool ordered = kind == CP_ACCESS_KIND_ATOMIC || std::ranges::any_of(qualifiers, [](auto word) {
                           return among(order_qualifiers, word);
                         });
    graph_.accesses.push_back(
        {address, kind, form, ordered, add_site({instruction().range, instruction().line, site})});
  }

  void add_opaque(std::span<const Value> inputs) {
    graph_.add(Op::unknown, inputs);
    add_access(integer_node, CP_ACCESS_KIND_LOAD, Form::opaque, Site::Form::fixed);
  }

  void translate() {
    const std::string_view name = instruction().name;
    if (name == "call") return translate_call();
    if (name == "ret") return translate_return();
    const std::span<const Atom> atoms = code_.atoms(instruction());
    const auto address = std::ranges::find_if(atoms, &Atom::address);
    if (address == atoms.end()) return gather_evidence();

    const size_t place = address->operand;
    if (name == "ld" || name == "ldu") return translate_access(place, CP_ACCESS_KIND_LOAD, Site::Form::plain);
    if (name == "st")
      return translate_access(place, CP_ACCESS_KIND_STORE,
                              has(".async") || has(".bulk") ? Site::Form::fixed : Site::Form::plain);
    if (name == "atom" || name == "red" || name == "multimem")
      return translate_access(place, CP_ACCESS_KIND_ATOMIC, Site::Form::fixed);
    if (name == "wmma")
      return translate_access(place, has(".load") ? CP_ACCESS_KIND_LOAD : CP_ACCESS_KIND_STORE,
                              Site::Form::fixed);
    if (name == "cp" && has(".async")) return translate_copy();
    if (among(harmless_opcodes, name)) return;
    std::vector<Value> inputs;
    for (const Atom& atom : atoms.subspan(code_.destination(instruction()).size()))
      inputs.push_back(values_.of(atom, at_));
    add_opaque(inputs);
  }

  void translate_access(size_t place, cp_access_kind_t kind, Site::Form site) {
    const Shape shape(code_, instruction());
    const bool covered = shape.space == Space::global || shape.space == Space::generic;
    const bool to_stack =
        kind == CP_ACCESS_KIND_STORE && shape.space != Space::global && shape.space != Space::shared;
    const bool copied = to_stack && translate_struct_copy(code_, values_, graph_, at_);
    const bool stores = kind != CP_ACCESS_KIND_LOAD && !copied && shape.holds_pointers() && !has(".add");
    if (!covered && !stores) return;
    const Value address = values_.address(at_, place, shape.space);
    if (covered) add_access(address, kind, shape.space == Space::global ? Form::global : Form::generic, site);
    const std::span<const Atom> data = operand(place + (has(".cas") ? 2 : 1));
    if (!stores || data.empty()) return;
    for (uint32_t word = 0; word < shape.words(); ++word)
      graph_.add(Op::store, {address, values_.of(data[word * data.size() / shape.words()], at_)}, 8 * word);
  }

  void translate_copy() {
    if (!has(".global")) return;
    // The destination's state space comes first. A prefetch has only a source.
    const bool prefetch = has(".prefetch");
    const bool global_first = Shape(code_, instruction()).space == Space::global;
    const bool loads = prefetch || !global_first;
    const Value address = values_.address(at_, global_first ? 0 : 1, Space::global);
    add_access(address, loads ? CP_ACCESS_KIND_LOAD : CP_ACCESS_KIND_STORE,
               has(".tensor") ? Form::descriptor : Form::global,
               has(".bulk") ? Site::Form::bulk : Site::Form::async);
    if (has(".tensor")) {
      const std::span<const Atom> map = operand(global_first ? 0 : 1);
      if (!map.empty()) graph_.accesses.back().tensor = tensor_maps_.tensor_of(map[0]);
      return;
    }
    if (!loads || prefetch || operand(0).empty()) return;
    if (const Atom& shared = operand(0)[0]; shared.kind == Atom::Kind::reg) {
      Site& site = source_.sites.back();
      site.shared_in_register = true;
      site.shared_offset =
          static_cast<int32_t>(values_.base_of({.kind = shared.kind, .index = shared.index}).number);
    }
    // A table of pointers may be staged in shared memory.
    const Value copied = graph_.add(Op::load, {graph_.add(Op::align, {address})});
    graph_.add(Op::store, {values_.address(at_, 0, Space::shared), copied});
  }

  void translate_return() {
    for (auto index = static_cast<uint32_t>(graph_.parameters.size()); index < code_.formal_registers.size();
         ++index)
      if (const auto reg = code_.formal_registers[index]; reg && !graph_.kernel)
        graph_.add(Op::store, {values_.formal(index), values_.read(*reg, at_)});
  }

  Value argument(const Atom& atom) {
    if (atom.kind == Atom::Kind::local) return values_.of(atom, at_);
    const Value slot = graph_.add(Op::slot);
    graph_.add(Op::store, {slot, values_.of(atom, at_)});
    return slot;
  }

  void translate_call() {
    const std::span<const Atom> atoms = code_.atoms(instruction());
    const auto callee = std::ranges::find(atoms, false, &Atom::list);
    if (callee == atoms.end())
      fail(CP_RESULT_ERROR_INVALID_IMAGE, program_.units[source_.unit].name, ':', instruction().line,
           ": the call names no function");
    std::vector<Value> slots;
    for (const Atom& atom : operand(callee->operand + 1))
      if (atom.list) slots.push_back(argument(atom));
    const size_t inputs = slots.size();
    uint32_t lane = 0;
    for (const Atom& atom : code_.destination(instruction())) {
      slots.push_back(atom.kind == Atom::Kind::local ? values_.of(atom, at_)
                                                     : values_.result_slot(at_, lane));
      ++lane;
    }

    const std::string_view name = callee->kind == Atom::Kind::outer ? code_.names[callee->index] : "";
    if (flags_of_ptx_marker(name)) return translate_marked(name);
    const Symbol symbol = program_.find(source_.unit, name);
    if (symbol.kind == Symbol::Kind::function && !program_.flow.functions[symbol.index].kernel) {
      const auto begin = static_cast<uint32_t>(name.data() - program_.units[source_.unit].text.data());
      const Site site{{begin, begin + static_cast<uint32_t>(name.size())}, instruction().line};
      graph_.calls.push_back({symbol.index, std::move(slots), add_site(site)});
    } else if (!among(system_calls, name)) {
      add_opaque(slots);
    } else if (slots.size() > inputs) {
      graph_.add(Op::store, {slots.back(), graph_.add(Op::foreign)});
    }
  }

  // The call of a marker, and the access that follows it.
  void translate_marked(std::string_view marker) {
    const Unit& unit = program_.units[source_.unit];
    const Instruction& call = instruction();
    const size_t before = graph_.accesses.size();
    ++at_;
    if (instruction().name == "ld" || instruction().name == "st") translate();
    if (graph_.accesses.size() == before || graph_.accesses.back().ordered)
      fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, ':', call.line,
           ": no plain global load or store follows the call of ", marker);
    graph_.accesses.back().requested = flags_of_ptx_marker(marker);
    graph_.accesses.back().form = Form::generic;  // It says .global of whatever pointer it was given.
    Range& range = source_.sites.back().marker = call.range;
    const std::string declaration = cat(".extern .func ", marker, "(); ");
    if (unit.text.substr(0, range.begin).ends_with(declaration)) range.begin -= declaration.size();
  }

  void gather_evidence() {
    const std::string_view name = instruction().name;
    const std::span<const Atom> atoms = code_.atoms(instruction());
    if (name == "mov" && !atoms.empty() && atoms.back().kind == Atom::Kind::outer)
      program_.mention(source_.unit, code_.names[atoms.back().index]);
    const bool scales = name == "mul" || name == "mad" || name == "shl";
    const bool splits = name == "shr" || name == "div" || name == "bfe" || name == "bfi" || name == "brev" ||
                        (name == "mov" && operand(0).size() > 1);
    if (!scales && !splits && name != "setp") return;
    const Shape shape(code_, instruction());
    if (!shape.holds_pointers()) return;
    // Compilers compare pointers for equality with a signed type too.
    if (name == "setp" && (!shape.is_signed || has(".eq") || has(".ne"))) return;
    const Op op = scales ? Op::multiply : splits && !shape.is_signed ? Op::scramble : Op::number;
    for (const Atom& atom : atoms)
      if ((atom.operand == 1 || atom.operand == 2) && code_.is_wide(atom))
        graph_.add(op, {values_.of(atom, at_)});
  }

  Program& program_;
  Source& source_;
  flow::Function& graph_;
  Code code_;
  Values values_;
  TensorMaps tensor_maps_;
  uint32_t at_ = 0;
};

}  // namespace

void translate(Program& program, uint32_t function) { Translator(program, function).run(); }

}  // namespace cp::policy::ptx
