#include "tools/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "support/files.hpp"
#include "support/includes.hpp"
#include "support/limits.hpp"
#include "tools/values.hpp"
#include "tools/workload.hpp"

namespace cp::tools {
namespace {

namespace fs = std::filesystem;

// The path with its links followed, also if the file does not exist yet.
fs::path resolved(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  if (fs::exists(first, ignored)) return is_file(first) && fs::equivalent(first, second, ignored);
  return !first.empty() && !resolved(first).empty() && resolved(first) == resolved(second);
}

void add_headers(const std::string& file, const Paths& options, Paths& inputs) {
  // A pipe can be read only once, and the build explains a file that it cannot read.
  if (!is_file(file) || access(file.c_str(), R_OK) != 0) return;
  std::error_code ignored;
  if (fs::file_size(file, ignored) > image_limit.bytes()) return;
  const std::string code = read_file(file);
  if (code.find('\0') != code.npos) return;
  for (const auto& [header, contents] : find_includes(file, code, options).files) inputs.push_back(header);
}

}  // namespace

Paths code_inputs(const SourceOptions& source) {
  Paths inputs = source.files;
  const Paths options = build_options(source).options;
  for (const std::string& file : source.files) add_headers(file, options, inputs);
  // An option may name a file in any of these forms: `f`, `@f`, `--options-file=f`, `-Wp,-include,f`,
  // `-DH="f"`.
  for (std::string option : options) {
    std::ranges::replace_if(
        option, [](char c) { return std::string_view("@=\"<>").find(c) != std::string_view::npos; }, ',');
    for (const std::string_view piece : split(option, ','))
      if (is_file(std::string(piece))) inputs.emplace_back(piece);
  }
  return inputs;
}

Paths code_and_data_inputs(const WorkloadOptions& workload) {
  Paths inputs = code_inputs(workload.source);
  for (const std::string& argument : workload.arguments) inputs.push_back(file_of(argument));
  for (const std::string& variable : workload.variables)
    inputs.push_back(file_of(variable.substr(variable.find('=') + 1)));
  return inputs;
}

Paths policy_inputs(const SourceOptions& source) {
  Paths inputs = source.policy_files;
  inputs.push_back(environment("CP_POLICY_FILE"));
  return inputs;
}

bool is_among(const std::string& path, const Paths& files) {
  return std::ranges::any_of(files, [&](const std::string& file) { return is_same_file(file, path); });
}

void require_separate(std::string_view option, const Paths& outputs, const Paths& inputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    for (const std::string& input : inputs) {
      if (is_file(input) && is_same_file(input, *output))
        throw UsageError(cat(option, " '", *output, "' would replace the input '", input, "'"));
    }
    if (is_among(*output, {outputs.begin(), output}))
      throw UsageError(cat(option, " names the file '", *output, "' twice"));
  }
}

void require_writable(const std::string& output) {
  std::error_code ignored;
  const fs::file_status status = fs::status(output, ignored);
  if (fs::is_other(status)) return;
  // A file is replaced by renaming, which takes leave to write its folder.
  const std::string folder = parent_folder(resolved(output)) + '/';
  const int error = fs::is_directory(status) ? EISDIR : access(folder.c_str(), W_OK) != 0 ? errno : 0;
  if (error) fail(CP_RESULT_ERROR_SYSTEM, "cannot write '", output, "': ", system_message(error));
}

}  // namespace cp::tools
