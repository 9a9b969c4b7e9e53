// Where libcp's own headers and libraries are, and which are a vendor's that they replace.
#pragma once

#include "support/text.hpp"

namespace cp::cpcc {

// The folder that holds cp/cp.h, and the one in it that holds cuda_runtime.h.
const std::string& include_folder();
std::string cuda_include_folder();

std::string library_folder();

// Moves the include folders of CUDA toolkits and of ROCm to the end of the search, so that libcp's headers
// are found first.
Strings with_vendor_headers_last(Strings options);

// Whether libcp's runtime library takes the place of the one with this name after -l, or at this path.
bool is_vendor_runtime(std::string_view name_or_path);

// By its name.
bool is_shared_library(const std::string& path);

}  // namespace cp::cpcc
