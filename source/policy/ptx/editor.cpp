#include "policy/ptx/editor.hpp"

#include <algorithm>
#include <set>

namespace cp::policy::ptx {
namespace {

using Renames = std::map<std::string_view, std::string>;

std::string renamed(std::string text, const Renames& renames) {
  if (renames.empty()) return text;
  const Range all{0, static_cast<uint32_t>(text.size())};
  std::vector<Splice> splices;
  for (Lexer lexer("", text, all); !lexer.at(Token::Kind::end); lexer.take())
    if (const auto found = renames.find(lexer.peek().text); found != renames.end())
      splices.push_back({lexer.peek().range, found->second});
  return spliced(text, all, std::move(splices));
}

class Editor {
 public:
  Editor(const Program& program, const std::vector<Dialect>& dialects, const std::vector<Body>& bodies)
      : program_(program),
        dialects_(dialects),
        bodies_(bodies),
        splices_(dialects.size()),
        hinted_(dialects.size()) {
    for (const Body& body : bodies) versions_[body.function].push_back(&body);
  }

  std::vector<std::string> run() {
    for (const auto& [function, versions] : versions_) write_function(function, versions);
    std::vector<std::string> texts(program_.units.size());
    for (uint32_t index = 0; index < texts.size(); ++index) {
      const Unit& unit = program_.units[index];
      declare_clones(index);
      if (hinted_[index] && dialects_[index].raise_target)
        splices_[index].push_back({unit.target_range, "sm_80"});
      if (splices_[index].empty()) continue;
      const auto size = static_cast<uint32_t>(unit.text.size());
      // ptxas takes no byte-order mark.
      const Range range{size - static_cast<uint32_t>(without_bom(unit.text).size()), size};
      texts[index] = spliced(unit.text, range, std::move(splices_[index]));
    }
    return texts;
  }

 private:
  std::string render(const Body& body, std::vector<Splice> splices) {
    const Source& source = program_.sources[body.function];
    const flow::Function& graph = program_.flow.functions[body.function];
    const Unit& unit = program_.units[source.unit];
    std::set<Hint> hints;
    splices.reserve(splices.size() + body.edits.size());
    for (const Body::Edit& edit : body.edits) {
      const Site& site = source.sites[graph.accesses[edit.access].site];
      Lowered lowered = lower_access(unit, dialects_[source.unit], site, edit.flags);
      if (lowered.hint) hints.insert(*lowered.hint);
      if (site.marker.end) splices.push_back({site.marker, ""});
      splices.push_back({site.range, std::move(lowered.text)});
    }
    const uint32_t start = source.function->body.begin + 1;
    for (const Hint hint : hints) {
      splices.push_back({{start, start}, hint_definition(dialects_[source.unit], hint)});
      hinted_[source.unit] = true;
    }
    for (const Body::Redirect& redirect : body.redirects)
      splices.push_back({source.sites[graph.calls[redirect.call].site].range, bodies_[redirect.body].symbol});
    if (body.clone) splices.push_back({source.function->name_range, body.symbol});
    return spliced(unit.text, source.function->whole, std::move(splices));
  }

  void write_function(uint32_t function, const std::vector<const Body*>& versions) {
    const Source& source = program_.sources[function];
    // Clones share the function's variables, which therefore move out in front of it, under new names.
    std::string text;
    std::vector<Splice> removals;
    Renames renames;
    if (std::ranges::any_of(versions, &Body::clone)) {
      for (const Declaration& variable : source.statics) {
        renames[variable.name] = cat(variable.name, "__cp_static_", function);
        if (!removals.empty() && removals.back().range.begin == variable.statement.begin) continue;
        removals.push_back({variable.statement, ""});
        text += cat(variable.statement.in(program_.units[source.unit].text), ' ');
      }
    }
    const auto own = std::ranges::find(versions, false, &Body::clone);
    const Body unchanged{function};
    text += render(own == versions.end() ? unchanged : **own, removals);
    for (const Body* body : versions)
      if (body->clone) text.append("\n").append(render(*body, removals));
    splices_[source.unit].push_back({source.function->whole, renamed(std::move(text), renames)});
  }

  // Wherever a function has a prototype, its clones get one too.
  void declare_clones(uint32_t index) {
    const Unit& unit = program_.units[index];
    for (const Function& prototype : unit.functions) {
      if (prototype.defined() || prototype.kernel) continue;
      const Symbol symbol = program_.find(index, prototype.name);
      const auto versions = versions_.find(symbol.index);
      if (symbol.kind != Symbol::Kind::function || versions == versions_.end()) continue;
      for (const Body* body : versions->second) {
        if (!body->clone) continue;
        const uint32_t end = prototype.whole.end;
        splices_[index].push_back(
            {{end, end}, '\n' + spliced(unit.text, prototype.whole, {{prototype.name_range, body->symbol}})});
      }
    }
  }

  const Program& program_;
  const std::vector<Dialect>& dialects_;
  const std::vector<Body>& bodies_;
  std::map<uint32_t, std::vector<const Body*>> versions_;
  std::vector<std::vector<Splice>> splices_;
  std::vector<bool> hinted_;
};

}  // namespace

std::vector<std::string> edit(const Program& program, const std::vector<Dialect>& dialects,
                              const std::vector<Body>& bodies) {
  return Editor(program, dialects, bodies).run();
}

}  // namespace cp::policy::ptx
