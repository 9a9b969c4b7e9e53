// Where the CUDA toolkit's parts are. Looking loads none of them.
#pragma once

#include <string>

namespace cp::nvidia {

// Each path is empty if that part was not found.
struct Toolkit {
  std::string nvrtc;
  std::string nvjitlink;
  std::string ptxas;
  std::string nvdisasm;
  std::string include;
};

const Toolkit& toolkit();

// `path`, or a failure with UNAVAILABLE that says where `name` was looked for.
std::string require_part(const std::string& path, const char* name);

}  // namespace cp::nvidia
