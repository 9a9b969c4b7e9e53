// Which of the installed parts of CUDA toolkits to use. A machine often has several: the system's, a
// framework's wheels, and Triton's ptxas. Choosing loads none of them.
#pragma once

#include <optional>

#include "support/once.hpp"
#include "support/tool.hpp"

namespace cp::nvidia {

class Toolkit {
 public:
  struct Part {
    Tool tool;        // If none fits, it is not found, and its error names the versions.
    Version version;  // Major and minor.
  };
  // Parts that work together: no assembler is older than NVRTC, whose PTX it reads, and none is of a later
  // major version than the driver, which loads its code.
  struct Parts {
    Part nvrtc;
    Part nvjitlink;
    Part ptxas;
    std::string include;  // The folder of NVRTC's headers. Empty if it has none.
  };

  // `driver` is empty for an offline device.
  explicit Toolkit(Version driver);

  // For a cache key: all that the choice depends on. It runs nothing.
  std::string identity() const;
  // The first call runs each ptxas, to ask for its version.
  const Parts& parts() const;
  const Tool& nvdisasm() const { return nvdisasm_; }
  const Tool& libdevice() const { return libdevice_; }  // The mathematics, as LLVM bitcode.
  Strings describe() const;

 private:
  Parts choose() const;

  Version driver_;
  Tool nvrtc_;  // These three lead to all that are installed.
  Tool nvjitlink_;
  Tool ptxas_;
  Tool nvdisasm_;
  Tool libdevice_;
  mutable Once once_;
  mutable std::optional<Parts> parts_;
};

}  // namespace cp::nvidia
