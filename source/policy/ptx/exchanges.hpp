// Finds the stores that a load from shared memory reads, where a block's threads exchange values: all store,
// pass a barrier, and load. Triton moves pointers between threads so, in memory that it reuses for
// everything.
#pragma once

#include <map>
#include <set>

#include "policy/ptx/definitions.hpp"
#include "policy/ptx/program.hpp"

namespace cp::policy::ptx {

// One pointer-wide word of what an instruction loads or stores.
struct Word {
  uint32_t instruction = 0;
  uint32_t index = 0;
  auto operator<=>(const Word&) const = default;
};

// For a loaded word, all the stored words that it can be. A load that is not listed may read anything.
using Exchanges = std::map<Word, std::set<Word>>;

// Finds none unless the function states its block's size, and has no early return.
Exchanges find_exchanges(const Program& program, const Source& source, const Code& code,
                         const Definitions& definitions);

}  // namespace cp::policy::ptx
