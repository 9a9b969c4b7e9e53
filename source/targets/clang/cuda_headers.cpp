#include "targets/clang/cuda_headers.hpp"

namespace cp::clang {

const std::vector<Header>& cuda_headers() {
  static const auto& headers = *new std::vector<Header>(kernel_headers({
#include "cuda_headers.inc"
  }));
  return headers;
}

}  // namespace cp::clang
