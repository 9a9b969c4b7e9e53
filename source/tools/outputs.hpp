// Keeps a command from writing over a file that it reads, or twice to one file.
#pragma once

#include "tools/commands.hpp"

namespace cp::tools {

using Paths = std::vector<std::string>;

// The code, the headers that it may include, and files that options name. Not the policy files.
Paths code_inputs(const SourceOptions& source);
// The same, and the files of `file:` values.
Paths code_and_data_inputs(const WorkloadOptions& workload);
// Those given, and CP_POLICY_FILE.
Paths policy_inputs(const SourceOptions& source);

// Whether a path is one of `files`, by any name or link. A device such as /dev/null never is.
bool is_among(const std::string& path, const Paths& files);

// Throws a UsageError if an output is one of the inputs, or another output. `option` gave the outputs.
void require_separate(std::string_view option, const Paths& outputs, const Paths& inputs);

// Fails now if the output could not be written after the work.
void require_writable(const std::string& output);

}  // namespace cp::tools
