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

  // For a cache key: the present state of each file that may be chosen. It runs nothing.
  std::string identity() const;
  // The first call runs each ptxas, to ask for its version.
  const Parts& parts() const;
  const Tool& nvdisasm() const { return nvdisasm_; }
  const Tool& libdevice() const { return libdevice_; }  // The mathematics, as LLVM bitcode.
  Strings describe() const;

 private:
  // The installed copies of one part.
  struct Copies {
    explicit Copies(Tool search) : first(std::move(search)), all(first.all_found()) {}
    Tool first;  // If there is none, its error says where it was looked for.
    std::vector<Tool> all;
  };
  struct Installed {
    Copies nvrtc;
    Copies nvjitlink;
    Copies ptxas;
  };

  // The search takes hundreds of system calls, so it is made once, as the choice is.
  const Installed& installed() const;
  Parts choose() const;

  Version driver_;
  Strings roots_;
  Tool nvdisasm_;
  Tool libdevice_;
  mutable Once searched_;
  mutable std::optional<Installed> installed_;
  mutable Once chosen_;
  mutable std::optional<Parts> parts_;
};

}  // namespace cp::nvidia
