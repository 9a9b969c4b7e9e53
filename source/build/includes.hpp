// What a build reads beside its job: headers, and the compilers' environment variables.
#pragma once

#include "build/toolchain.hpp"
#include "support/includes.hpp"

namespace cp::build {

using cp::Includes;

Includes find_includes(const Unit& source, const std::vector<std::string>& options);

struct Surroundings {
  std::vector<std::string> parts;  // For the cache's key.
  std::string doubt;               // What else the output may depend on. Empty if nothing.
};

Surroundings surroundings_of(const Job& job);

}  // namespace cp::build
