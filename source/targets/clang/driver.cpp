#include "targets/clang/driver.hpp"

#include <filesystem>

#include "support/error.hpp"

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

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string describe_clang() {
  const Tool clang = find_clang();
  return clang.describe("clang", clang.version(), {{19}, {22}});
}

std::string run_clang(const TemporaryFolder& folder, std::string_view input, const Strings& arguments,
                      std::string& log) {
  write_file(folder / "input", input);
  const Strings always{"--no-default-config", "-fno-crash-diagnostics", "-fno-discard-value-names",
                       "-Qunused-arguments"};
  // The GPU that clang names may only stand in for the target, and the headers' folder will be gone.
  const auto tidy = [headers = folder / "include/"](std::string_view line) {
    return replaced(std::string(line.substr(0, line.find(" when compiling for "))), headers, "");
  };
  return find_clang().run(
      {.arguments = always + arguments + Strings{folder / "input", "-o", folder / "output"},
       .outputs = {folder / "output"},
       .subject = "the code does not compile",
       .variables = {"TMPDIR=" + folder.path()},
       .tidy = tidy},
      log);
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

std::string clang_identity() { return find_clang().identity(); }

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
