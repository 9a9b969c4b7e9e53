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

// Lives for as long as NVRTC or nvJitLink is being called. Once the process has begun to exit and has
// destroyed their statics, a call would crash, so making one of these fails with UNAVAILABLE.
struct LibraryUse {
  LibraryUse();
  LibraryUse(const LibraryUse&) = delete;
  LibraryUse& operator=(const LibraryUse&) = delete;
  ~LibraryUse();
};

}  // namespace cp::nvidia
