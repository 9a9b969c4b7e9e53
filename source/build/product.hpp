// From a job to its product: through bundles, the disk cache, or the toolchain.
#pragma once

#include "build/bundle.hpp"

namespace cp::build {

enum class Stage { compile, link };

// Everything that the product depends on, hashed. Empty if that cannot be known.
std::string key_of(const Toolchain& toolchain, const Job& job, Stage stage);

// Returns whether it came from the cache; an empty key bypasses that. The product's log and report are filled
// even when this fails.
bool produce(const Toolchain& toolchain, const Job& job, Stage stage, const std::string& key,
             Product& product);

// Adds what an earlier compile or bundle holds to a job, before the job's own options and rules.
void inherit(Job& job, const Job& earlier);

}  // namespace cp::build
