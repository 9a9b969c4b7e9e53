// Which tool each build option is for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "targets/nvidia/target.hpp"

namespace cp::nvidia {

struct Options {
  Options(std::span<const std::string> given, const std::string& device_target);

  Target target;  // The device's, with the suffix that -arch gave.
  std::vector<std::string> nvrtc;
  std::vector<std::string> ptxas;
  std::string ptxas_path;                // From --ptxas: the assembler to use in place of a toolkit's.
  std::vector<std::string> source_only;  // Those of NVRTC's that do not go to ptxas too.
};

}  // namespace cp::nvidia
