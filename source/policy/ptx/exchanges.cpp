#include "policy/ptx/exchanges.hpp"

#include <algorithm>

#include "policy/ptx/thread_values.hpp"
#include "policy/ptx/values.hpp"

namespace cp::policy::ptx {
namespace {

constexpr uint32_t word_bytes = 8;
constexpr uint32_t most_threads = 1024;
constexpr size_t most_words = 4096;  // That are followed in one function. Each costs a step for every thread.

// Steps through a function, and keeps track of which store last wrote each address.
class Tracker {
 public:
  Tracker(const Code& code, ThreadValues values) : code_(code), values_(std::move(values)) {}

  Exchanges run() {
    for (uint32_t at = 1; at < code_.instructions.size() && followed_ < most_words; ++at) step(at);
    return std::move(exchanges_);
  }

 private:
  void step(uint32_t at) {
    const Instruction& instruction = code_.instructions[at];
    const std::string_view name = instruction.name;
    if (!code_.always_follows(at) || name == "call") forget();
    // With a count of threads as its second operand, a barrier is not for the whole block.
    if (is_one_of(name, {"bar", "barrier"}) && code_.has(instruction, ".sync") &&
        !code_.has(instruction, ".warp") && instruction.atoms == 1 && !instruction.guarded)
      barrier_ = at;
    if (std::ranges::none_of(code_.atoms(instruction), &Atom::address)) return;
    const Shape shape(code_, instruction);
    const bool is_words = shape.space == Space::shared && shape.holds_pointers() && shape.bits == 64 &&
                          !code_.has(instruction, ".shared::cluster");
    if (name == "ld" && is_words) return load(at, shape.words());
    if (name == "st" && is_words && !instruction.guarded) return store(at, shape.words());
    const bool stores_elsewhere =
        name == "st" && shape.space != Space::shared && shape.space != Space::generic;
    if (!stores_elsewhere && !is_one_of(name, {"ld", "ldu", "ldmatrix"})) forget();
  }

  void forget() {
    if (!stored_.empty()) stored_ = {};
  }

  ThreadValues::Numbers addresses(uint32_t at, size_t operand, uint32_t words) {
    followed_ += words;
    const std::span<const Atom> atoms = code_.operand(code_.instructions[at], operand);
    return atoms.size() == 1 ? values_.of(atoms[0]) : ThreadValues::Numbers();
  }

  void store(uint32_t at, uint32_t words) {
    const ThreadValues::Numbers places = addresses(at, 0, words);
    if (places.empty() || code_.operand(code_.instructions[at], 1).size() != words) return forget();
    for (uint32_t word = 0; word < words; ++word)
      for (const uint32_t place : places) stored_[place + word * word_bytes] = {at, word};
  }

  void load(uint32_t at, uint32_t words) {
    if (stored_.empty()) return;
    const ThreadValues::Numbers places = addresses(at, 1, words);
    for (uint32_t word = 0; word < words && !places.empty(); ++word) {
      std::set<Word> sources;
      // Only a barrier after a store shows that all threads have made it.
      const auto is_known = [&](uint32_t place) {
        const auto found = stored_.find(place + word * word_bytes);
        if (found == stored_.end() || found->second.instruction > barrier_) return false;
        sources.insert(found->second);
        return true;
      };
      if (std::ranges::all_of(places, is_known)) exchanges_[{at, word}] = std::move(sources);
    }
  }

  const Code& code_;
  ThreadValues values_;
  std::unordered_map<uint32_t, Word> stored_;  // By address.
  uint32_t barrier_ = 0;                       // The last instruction that is one.
  size_t followed_ = 0;
  Exchanges exchanges_;
};

// A barrier does not wait for threads that have left, so what they would store is never stored.
bool may_leave_early(const Code& code) {
  size_t ends = 0;
  // The last instruction is the parser's own.
  for (uint32_t at = 1; at + 1 < code.instructions.size(); ++at) {
    if (!is_one_of(code.instructions[at].name, {"ret", "exit"})) continue;
    if (++ends > 1 || code.instructions[at].guarded || !code.always_follows(at)) return true;
  }
  return ends == 0;
}

}  // namespace

Exchanges find_exchanges(const Program& program, const Source& source, const Code& code,
                         const Definitions& definitions) {
  const auto [x, y, z] = source.function->required_block;
  if (x == 0 || x > most_threads || y > 1 || z > 1 || may_leave_early(code)) return {};
  return Tracker(code, {program, source.unit, code, definitions, static_cast<uint32_t>(x)}).run();
}

}  // namespace cp::policy::ptx
