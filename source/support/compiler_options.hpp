// Which files and folders a list of build options makes a compiler read.
#pragma once

#include <string>
#include <vector>

namespace cp {

struct OptionInputs {
  std::vector<std::string> folders;  // Searched for headers.
  std::vector<std::string> headers;  // Included before the source.
  // The first option that may read something else, in words. Only options that are known not to are trusted,
  // since NVRTC, ptxas, clang, hiprtc and ocloc have too many ways to name a file for a list of those.
  std::string doubt;
};

OptionInputs inputs_of(const std::vector<std::string>& options);

}  // namespace cp
