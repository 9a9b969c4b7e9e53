// Telling what form device code is in.
#pragma once

#include <cp/cp.h>

#include <string>

namespace cp::loader {

// The format of `code`, given the one that its caller stated. Text loses its BOM and any NULs at its end.
// Fails with INVALID_IMAGE if the code is empty, or cannot be what was stated.
cp_format_t settle_format(std::string& code, cp_format_t stated, const std::string& name);

}  // namespace cp::loader
