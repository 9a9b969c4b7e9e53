// Finding ROCm's libraries.
#pragma once

#include <string>

namespace cp::amd {

// Paths; empty for what was not found.
struct Rocm {
  std::string runtime;
  std::string hiprtc;
  std::string comgr;
};

const Rocm& rocm();

// Fails with UNAVAILABLE if the path is empty.
std::string require_part(const std::string& path, const char* name);

}  // namespace cp::amd
