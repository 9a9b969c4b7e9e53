// Where ROCm's libraries are. Looking loads none of them.
#pragma once

#include "support/tool.hpp"

namespace cp::amd {

struct Rocm {
  Tool runtime;
  Tool hiprtc;
  Tool comgr;
};

const Rocm& rocm();

}  // namespace cp::amd
