// What a build reads beside its job: headers, and the compilers' environment variables.
#pragma once

#include "build/job.hpp"

namespace cp::build {

struct Surroundings {
  std::vector<std::string> parts;  // For the cache's key.
  std::string doubt;               // What else the output may depend on. Empty if nothing.
};

Surroundings surroundings_of(const Job& job, const Strings& system_includes);

}  // namespace cp::build
