// A build's options, sorted by who takes them.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace cp::amd {

struct Options {
  explicit Options(std::span<const std::string> options);

  // -D, -U and -include, as directives. On the command line they would come before hiprtc's own header, which
  // a macro as plain as V breaks.
  std::string preamble;
  std::vector<std::string> source;       // For hiprtc.
  std::vector<std::string> whole_file;   // For clang: the same, and what is in the preamble.
  std::vector<std::string> source_only;  // Those that have no effect on IR.
  std::vector<std::string> backend;      // For comgr.
  std::vector<std::string> libraries;    // For comgr, when it chooses among the device libraries.
  std::vector<std::string> targets;      // The values of --offload-arch.
  bool optimises = false;
};

}  // namespace cp::amd
