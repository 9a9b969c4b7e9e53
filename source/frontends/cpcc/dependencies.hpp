// The rule for make that -M and -MD write.
#pragma once

#include "frontends/cpcc/source.hpp"

namespace cp::cpcc {

// Options with which the host compiler lists the headers that it reads in the file `listing`.
Strings listing_options(const Command& command, bool while_compiling, const std::string& listing);

// The rule that `output` depends on the source, on the headers in the host compiler's list, and on those that
// only device code includes. It leaves out cpcc's own temporary files.
std::string dependency_rule(const Command& command, const Source& source, const std::string& output,
                            std::string_view listed, std::string_view temporary_folder);

}  // namespace cp::cpcc
