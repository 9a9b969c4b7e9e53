// Where the CUDA toolkit's parts are. Looking loads none of them.
#pragma once

#include "support/tool.hpp"

namespace cp::nvidia {

struct Toolkit {
  Tool nvrtc;
  Tool nvjitlink;
  Tool ptxas;
  Tool nvdisasm;
  std::string include;  // The folder of its headers. Empty if it has none.
};

const Toolkit& toolkit();

}  // namespace cp::nvidia
