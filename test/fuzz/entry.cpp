// libFuzzer's way in.
#include "target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cp::fuzz::feed({reinterpret_cast<const char*>(data), size});
  return 0;
}
