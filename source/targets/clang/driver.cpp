#include "targets/clang/driver.hpp"

#include <filesystem>

#include "support/error.hpp"
#include "support/library.hpp"
#include "support/process.hpp"

namespace cp::clang {
namespace {

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c == '\n' || c == '\r' ? ' ' : c;
  }
  return literal + '"';
}

}  // namespace

std::string find_program(const Strings& names) {
  return find_file(names, search_path("PATH") + Strings{"/usr/bin"});
}

std::string find_clang() {
  const std::string chosen = environment("CP_CLANG");
  if (chosen.empty()) return find_program({"clang-19", "clang-20", "clang-21", "clang-22", "clang-18"});
  if (chosen.find('/') == std::string::npos) return find_program({chosen});
  return chosen.starts_with('/') && is_file(chosen) ? chosen : "";
}

std::string require_clang() {
  if (std::string path = find_clang(); !path.empty()) return path;
  if (const std::string chosen = environment("CP_CLANG"); !chosen.empty()) {
    fail(CP_RESULT_ERROR_UNAVAILABLE, "CP_CLANG is '", chosen,
         "', which is neither the absolute path of a file nor a program on PATH");
  }
  fail(CP_RESULT_ERROR_UNAVAILABLE,
       "kernels are compiled with clang, but none of clang-18 to clang-22 is on PATH or in /usr/bin; "
       "install one, or set CP_CLANG");
}

std::string run_clang(const TemporaryFolder& folder, std::string_view input, const Strings& arguments,
                      std::string& log) {
  write_file(folder / "input", input);
  const Strings command = Strings{require_clang(), "--no-default-config", "-fno-crash-diagnostics",
                                  "-fno-discard-value-names", "-Qunused-arguments"} +
                          arguments + Strings{folder / "input", "-o", folder / "output"};
  const ProcessResult result = run_process(command, {"TMPDIR=" + folder.path()});
  std::string messages;
  for (std::string_view line : split(result.output, '\n')) {
    line = line.substr(0, line.find(" when compiling for "));
    if (!line.empty()) messages += cat(line, '\n');
  }
  log += messages;
  if (result.status != 0) {
    fail(CP_RESULT_ERROR_BUILD_FAILED,
         messages.empty() ? cat("clang ended with status ", result.status) : messages);
  }
  if (!is_file(folder / "output"))
    fail(CP_RESULT_ERROR_BUILD_FAILED, "with these options clang wrote no code");
  return read_file(folder / "output");
}

std::string without_file_name(std::string ir) {
  for (const std::string_view start : {"; ModuleID", "source_filename"}) {
    if (ir.starts_with(start)) ir.erase(0, ir.find('\n') + 1);
  }
  return ir;
}

std::string respelled(const std::string& option) {
  static constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"--include-path=", "-I"}, {"--pre-include=", "--include="}, {"--disable-warnings", "-w"}};
  for (const auto& [theirs, ours] : spellings) {
    if (option.starts_with(theirs)) return cat(ours, option.substr(theirs.size()));
  }
  return option;
}

std::string identity(std::span<const Header> headers) {
  const std::string path = find_clang();
  std::string text = path.empty() ? "no clang" : file_identity(path);
  for (const auto& [name, contents] : headers) text += cat('\n', name, '\n', contents);
  return text;
}

void write_headers(const TemporaryFolder& folder, std::span<const Header> headers) {
  for (const auto& [name, contents] : headers) {
    const std::string path = folder / cat("include/", name);
    std::filesystem::create_directories(parent_folder(path));
    write_file(path, contents);
  }
}

std::string named_source(std::string_view name, std::string_view code) {
  return cat("#line 1 ", string_literal(name), '\n', without_bom(code));
}

}  // namespace cp::clang
