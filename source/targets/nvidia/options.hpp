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
  // Those that change only how source is compiled, and so would be lost on PTX. The preprocessor's are not
  // among them.
  std::vector<std::string> source_only;
};

}  // namespace cp::nvidia
