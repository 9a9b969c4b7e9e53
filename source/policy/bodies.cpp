#include "policy/bodies.hpp"

#include <set>

#include "policy/syntax/names.hpp"
#include "support/text.hpp"

namespace cp::policy {
namespace {

// A context changes if it has edits or calls one that changes.
std::vector<bool> find_changed(const std::vector<flow::Context>& contexts,
                               const std::vector<std::vector<Body::Edit>>& edits) {
  std::vector<std::vector<uint32_t>> callers(contexts.size());
  std::vector<uint32_t> open;
  for (uint32_t index = 0; index < contexts.size(); ++index) {
    for (const uint32_t callee : contexts[index].callees) callers[callee].push_back(index);
    if (!edits[index].empty()) open.push_back(index);
  }
  std::vector<bool> changed(contexts.size());
  while (!open.empty()) {
    const uint32_t index = open.back();
    open.pop_back();
    if (changed[index]) continue;
    changed[index] = true;
    open.insert(open.end(), callers[index].begin(), callers[index].end());
  }
  return changed;
}

}  // namespace

Bodies::Bodies(const flow::Program& program) : program_(program), kept_(program.functions.size()) {
  for (uint32_t index = 0; index < kept_.size(); ++index)
    if (program.functions[index].address_taken && !program.functions[index].kernel) keep(index);
}

void Bodies::keep(uint32_t function) {
  for (std::vector<uint32_t> open{function}; !open.empty();) {
    const uint32_t index = open.back();
    open.pop_back();
    if (kept_[index]) continue;
    kept_[index] = true;
    for (const flow::Call& call : program_.functions[index].calls) open.push_back(call.callee);
  }
}

void Bodies::add(const std::vector<flow::Context>& contexts, std::vector<std::vector<Body::Edit>> edits,
                 std::string_view variant) {
  std::vector<bool> changed = find_changed(contexts, edits);
  if (!variant.empty()) changed[0] = true;
  std::vector<uint32_t> body_of(contexts.size());
  std::vector<uint32_t> fresh;
  // Callees come after their callers, except in recursion; a body with such a call is shared with no other.
  for (auto index = static_cast<uint32_t>(contexts.size()); index-- > 0;) {
    const flow::Context& context = contexts[index];
    if (!changed[index]) {
      keep(context.function);
      continue;
    }
    Callees callees;
    for (uint32_t call = 0; call < context.callees.size(); ++call)
      if (const uint32_t callee = context.callees[call]; changed[callee])
        callees.emplace_back(call, callee > index ? int64_t{body_of[callee]} : --unique_);
    body_of[index] = static_cast<uint32_t>(bodies_.size());
    if (index != 0) {
      const auto [place, added] =
          known_.try_emplace({context.function, edits[index], callees}, body_of[index]);
      body_of[index] = place->second;
      if (!added) continue;
    }
    const std::string_view suffix = index == 0 ? variant : std::string_view();
    const std::string& symbol = program_.functions[context.function].symbol;
    bodies_.push_back({context.function, !suffix.empty(),
                       suffix.empty() ? symbol : variant_symbol(split_variant(symbol).first, suffix),
                       std::move(edits[index])});
    fresh.push_back(index);
  }
  for (const uint32_t index : fresh)
    for (uint32_t call = 0; call < contexts[index].callees.size(); ++call)
      if (const uint32_t callee = contexts[index].callees[call]; changed[callee])
        bodies_[body_of[index]].redirects.push_back({call, body_of[callee]});
}

std::vector<Body> Bodies::finish() {
  std::vector<uint32_t> versions(program_.functions.size());
  for (const Body& body : bodies_) ++versions[body.function];
  std::set<std::string_view> taken;
  size_t clones = 0;
  for (Body& body : bodies_) {
    if (program_.functions[body.function].kernel || (versions[body.function] == 1 && !kept_[body.function]))
      continue;
    if (taken.empty())
      for (const flow::Function& function : program_.functions) taken.insert(function.symbol);
    body.clone = true;
    const std::string original = body.symbol;
    while (taken.contains(body.symbol)) body.symbol = cat(original, "__cp_clone_", ++clones);
  }
  for (Body& body : bodies_)
    std::erase_if(body.redirects, [&](const Body::Redirect& to) { return !bodies_[to.body].clone; });
  return std::move(bodies_);
}

}  // namespace cp::policy
