#include "policy/flow/solver.hpp"

#include <algorithm>
#include <utility>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::policy::flow {
namespace {

// Past either of these, the further calls of a function share one context.
constexpr uint32_t deepest_context = 64;
constexpr size_t most_expanded_size = size_t{1} << 20;

constexpr size_t free_steps = size_t{1} << 26;
constexpr size_t steps_per_node = 256;

const Term any_integer{no_origin, Offset::any()};

// In shared memory an offset is the number of a variable, all of which is one cell.
Offset moved(OriginId origin, Offset at, Offset by) { return origin == shared_origin ? at : at + by; }

template <class Visit>
void each_use(const Function& function, Visit visit) {
  uint32_t user = 0;
  for (const Node& node : function.nodes()) {
    if (node.op != Op::result)
      for (const Value input : function.inputs(node)) visit(input, user);
    ++user;
  }
  for (const Call& call : function.calls) {
    for (const Value argument : call.arguments) visit(argument, user);
    ++user;
  }
  for (const Value result : function.results) visit(result, user);
}

}  // namespace

Links::Links(const Program& program) : program(program), functions(program.functions.size()) {
  std::vector<bool> seen(program.functions.size());
  std::vector<uint32_t> open;
  for (uint32_t index = 0; index < seen.size(); ++index)
    if (program.functions[index].address_taken && !program.functions[index].kernel) open.push_back(index);
  while (!open.empty()) {
    const uint32_t index = open.back();
    open.pop_back();
    if (seen[index]) continue;
    seen[index] = true;
    for (const Call& call : program.functions[index].calls) open.push_back(call.callee);
    for (const Node& node : program.functions[index].nodes())
      if (node.op == Op::variable) open_variables.push_back(static_cast<uint32_t>(node.number));
  }
}

const Links::Users& Links::users(uint32_t index) {
  Users& links = functions[index];
  if (!links.starts.empty()) return links;
  const Function& function = program.functions[index];
  links.starts.resize(function.nodes().size() + 2);
  each_use(function, [&](Value value, uint32_t) { ++links.starts[value + 2]; });
  std::partial_sum(links.starts.begin(), links.starts.end(), links.starts.begin());
  links.users.resize(links.starts.back());
  each_use(function, [&](Value value, uint32_t user) { links.users[links.starts[value + 1]++] = user; });
  links.results.resize(function.calls.size());
  for (Value value = 0; value < function.nodes().size(); ++value) {
    const Node& node = function.nodes()[value];
    if (node.op == Op::parameter) links.parameters.push_back(value);
    if (node.op == Op::result) links.results[function.inputs(node)[0]].push_back(value);
  }
  return links;
}

Solver::Solver(Links& links, uint32_t kernel, Algebra start) : algebra(std::move(start)), links_(links) {
  add_context(kernel, 0);
  expand_calls();
  algebra.evidence[unknown_origin].exposed = true;
  for (uint32_t context = 0; context < contexts.size(); ++context)
    for (Value value = 0; value < function(context).nodes().size(); ++value) schedule({context, value});
  run();
  // What nothing pointer-wide was stored to holds an integer. That is known only once all else has settled.
  while (!starved_.empty()) {
    for (const Place place : std::exchange(starved_, {}))
      if (terms(place.context, place.value).empty()) publish(place, {any_integer});
    run();
  }
}

const Function& Solver::function(uint32_t context) const {
  return links_.program.functions[contexts[context].function];
}

uint32_t Solver::add_context(uint32_t function, uint32_t parent) {
  const Function& code = links_.program.functions[function];
  const uint32_t depth = frames_.empty() ? 0 : frames_[parent].depth + 1;
  frames_.push_back({static_cast<uint32_t>(scheduled_.size()), parent, depth});
  contexts.push_back({function});
  scheduled_.resize(scheduled_.size() + code.nodes().size());
  size_ += code.nodes().size() + code.accesses.size() + code.calls.size();
  return static_cast<uint32_t>(contexts.size() - 1);
}

void Solver::expand_calls() {
  std::unordered_map<uint32_t, uint32_t> common;
  const auto context_for = [&](uint32_t callee, uint32_t caller) {
    if (frames_[caller].depth >= deepest_context || size_ > most_expanded_size) {
      const auto [place, added] = common.try_emplace(callee);
      if (added) place->second = add_context(callee, caller);
      return place->second;
    }
    for (uint32_t above = caller; above != 0; above = frames_[above].parent)
      if (contexts[above].function == callee) return above;
    return add_context(callee, caller);
  };
  for (uint32_t context = 0; context < contexts.size(); ++context) {
    const std::vector<Call>& calls = function(context).calls;
    for (uint32_t call = 0; call < calls.size(); ++call) {
      const uint32_t callee = context_for(calls[call].callee, context);
      contexts[context].callees.push_back(callee);
      frames_[callee].callers.emplace_back(context, call);
    }
  }
  values_.resize(scheduled_.size());
}

void Solver::schedule(Place place) {
  ++steps_;
  const size_t index = frames_[place.context].base + place.value;
  if (scheduled_[index]) return;
  scheduled_[index] = true;
  work_.push_back(place);
}

void Solver::run() {
  while (!work_.empty()) {
    const Place place = work_.front();
    work_.pop_front();
    scheduled_[frames_[place.context].base + place.value] = false;
    result_.clear();
    evaluate(place);
    publish(place, result_);
    expose_pending();
    if (steps_ > free_steps + steps_per_node * size_)
      fail(CP_RESULT_ERROR_POLICY_REFUSED, "the pointers of kernel '", display_name(function(0).symbol),
           "' are too entangled to trace within the limit of ", steps_per_node, " steps an instruction");
  }
}

void Solver::publish(Place place, const Terms& terms) {
  Terms& known = values_[frames_[place.context].base + place.value];
  bool changed = false;
  for (const Term& term : terms) changed |= algebra.include(known, term);
  steps_ += terms.size();
  if (!changed) return;

  const Context& context = contexts[place.context];
  const Links::Users& links = links_.users(context.function);
  const size_t nodes = function(place.context).nodes().size();
  for (uint32_t use = links.starts[place.value]; use < links.starts[place.value + 1]; ++use) {
    const uint32_t user = links.users[use];
    if (user < nodes) {
      schedule({place.context, user});
    } else if (user - nodes < context.callees.size()) {
      const uint32_t callee = context.callees[user - nodes];
      for (const Value value : links_.users(contexts[callee].function).parameters) schedule({callee, value});
    } else {
      for (const auto& [caller, call] : frames_[place.context].callers)
        for (const Value value : links_.users(contexts[caller].function).results[call])
          schedule({caller, value});
    }
  }
}

void Solver::evaluate(Place place) {
  const Function& code = function(place.context);
  const Node& node = code.nodes()[place.value];
  const std::span<const Value> inputs = code.inputs(node);
  const auto input = [&](size_t index) -> const Terms& { return terms(place.context, inputs[index]); };
  const auto give = [&](Term term) { result_.push_back(term); };
  const auto index = static_cast<uint32_t>(node.number);
  const Offset number = Offset::make(node.number);
  switch (node.op) {
    case Op::integer:
    case Op::scramble:
      return give(any_integer);
    case Op::constant:
      return give({no_origin, number});
    case Op::parameter:
      return evaluate_parameter(place, index);
    case Op::variable:
      return give(algebra.term(algebra.root(Origin::Kind::variable, index), true));
    case Op::slot:
      return give(algebra.term(algebra.add_origin({Origin::Kind::slot}), true));
    case Op::shared:
      return give(algebra.term(shared_origin, true, index == 0 ? Offset::any() : number));
    case Op::foreign:
      return give(algebra.term(foreign_origin, true, Offset::any()));
    case Op::result: {
      const uint32_t callee = contexts[place.context].callees[inputs[0]];
      const std::vector<Value>& results = function(callee).results;
      result_ = terms(callee, index < results.size() ? results[index] : integer_node);
      return;
    }
    case Op::merge:
      if (inputs.empty()) give({});
      for (size_t at = 0; at < inputs.size(); ++at)
        for (const Term& term : input(at)) give(term);
      return;
    case Op::pointer:
      // A constant is a null pointer, which no access follows.
      for (const Term& term : input(0))
        if (term.sum != no_origin || term.offset.stride != 0) give(algebra.anchor(term));
      return;
    case Op::offset:
      for (const Term& term : input(0)) give({term.sum, term.offset + number});
      return;
    case Op::add:
    case Op::subtract:
      for (const Term& left : input(0))
        for (const Term& right : input(1))
          give(node.op == Op::add ? algebra.add(left, right) : algebra.subtract(left, right));
      return;
    case Op::multiply:
      if (number.stride != 0 || number.value == 0) return give(any_integer);
      for (const Term& term : input(0)) {
        const Offset factor = term.sum == no_origin ? term.offset : Offset::any();
        give({no_origin, Offset::make(factor.value * node.number, factor.stride * std::abs(node.number))});
      }
      return;
    case Op::align:
      for (const Term& term : input(0)) give({term.sum, Offset::any()});
      return;
    case Op::unknown:
      for (size_t at = 0; at < inputs.size(); ++at)
        to_expose_.insert(to_expose_.end(), input(at).begin(), input(at).end());
      return give(algebra.term(unknown_origin, false));
    case Op::load:
      return evaluate_load(place, input(0), number);
    case Op::store:
      for (const Term& address : input(0)) {
        if (address.sum == no_origin && address.offset.stride != 0)
          write(unknown_origin, Offset::any(), input(1));
        algebra.each_object(
            address, [&](OriginId origin, Offset at) { write(origin, moved(origin, at, number), input(1)); });
      }
      return;
    case Op::number:
      return;
  }
}

void Solver::evaluate_parameter(Place place, size_t index) {
  for (const auto& [caller, call] : frames_[place.context].callers) {
    const std::vector<Value>& arguments = function(caller).calls[call].arguments;
    const Terms& passed = terms(caller, index < arguments.size() ? arguments[index] : integer_node);
    result_.insert(result_.end(), passed.begin(), passed.end());
  }
  if (place.context != 0) return;
  using Kind = Parameter::Kind;
  const Kind kind = function(0).parameters.at(index).kind;
  if (kind == Kind::integer) {
    result_.push_back(any_integer);
  } else if (kind == Kind::shared) {
    result_.push_back(algebra.term(shared_origin, true, Offset::any()));
  } else {
    const auto root = kind == Kind::aggregate ? Origin::Kind::aggregate : Origin::Kind::parameter;
    result_.push_back(algebra.term(algebra.root(root, static_cast<uint32_t>(index)), kind != Kind::untyped));
  }
}

void Solver::evaluate_load(Place place, const Terms& addresses, Offset offset) {
  for (const Term& address : addresses) {
    if (address.sum == no_origin && address.offset.stride != 0)
      result_.push_back(algebra.term(unknown_origin, false));
    algebra.each_object(address,
                        [&](OriginId origin, Offset at) { read(place, origin, moved(origin, at, offset)); });
  }
  if (result_.empty() && !addresses.empty()) starved_.push_back(place);
}

void Solver::read(Place reader, OriginId origin, Offset at) {
  if (origin == unknown_origin) return result_.push_back(algebra.term(unknown_origin, false));
  if (algebra.origins[origin].nameable()) result_.push_back(algebra.term(algebra.loaded(origin, at), false));
  if (origin == foreign_origin) result_.push_back(algebra.term(foreign_origin, false, Offset::any()));

  Object& object = objects_[origin];
  Cell& own = at.stride == 0 ? object.exact[at.value] : object.spread[at];
  // A reader stays listed only until the next change wakes it.
  own.readers.push_back(reader);
  const auto take = [&](const Cell& cell) {
    result_.insert(result_.end(), cell.terms.begin(), cell.terms.end());
  };
  for (const auto& [offset, cell] : object.spread)
    if (offset.overlaps(at)) take(cell);
  steps_ += object.spread.size();
  if (at.stride == 0) return take(own);
  for (const auto& [offset, cell] : object.exact)
    if (at.overlaps({offset})) take(cell);
  steps_ += object.exact.size();
}

void Solver::write(OriginId origin, Offset at, const Terms& terms) {
  Object& object = objects_[origin];
  Cell& own = at.stride == 0 ? object.exact[at.value] : object.spread[at];
  bool changed = false;
  for (const Term& term : terms) changed |= algebra.include(own.terms, term);
  if (!changed) return;
  if (algebra.evidence[origin].exposed) to_expose_.insert(to_expose_.end(), terms.begin(), terms.end());

  const auto wake = [&](Cell& cell) {
    for (const Place reader : cell.readers) schedule(reader);
    cell.readers.clear();
  };
  for (auto& [offset, cell] : object.spread)
    if (offset.overlaps(at)) wake(cell);
  steps_ += object.spread.size();
  if (at.stride == 0) return wake(own);
  for (auto& [offset, cell] : object.exact)
    if (at.overlaps({offset})) wake(cell);
  steps_ += object.exact.size();
}

void Solver::expose_pending() {
  while (!to_expose_.empty()) {
    const Term term = to_expose_.back();
    to_expose_.pop_back();
    algebra.each_object(term, [&](OriginId origin, Offset) {
      if (std::exchange(algebra.evidence[origin].exposed, true)) return;
      const auto expose = [&](const auto& cells) {
        for (const auto& [offset, cell] : cells)
          to_expose_.insert(to_expose_.end(), cell.terms.begin(), cell.terms.end());
      };
      expose(objects_[origin].exact);
      expose(objects_[origin].spread);
      // Unknown code may store any pointer there. In an operand, that pointer has a name all the same.
      if (!algebra.origins[origin].nameable())
        write(origin, Offset::any(), {algebra.term(unknown_origin, false)});
    });
  }
}

}  // namespace cp::policy::flow
