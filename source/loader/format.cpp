#include "loader/format.hpp"

#include <algorithm>
#include <initializer_list>
#include <span>

#include "generated/formats.hpp"
#include "support/api/names.hpp"
#include "support/error.hpp"
#include "support/line_ends.hpp"

namespace cp::loader {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

cp_format_t format_by(std::span<const Mark> marks, std::string_view code, std::string_view name,
                      cp_format_t otherwise) {
  const auto found = std::ranges::find_if(
      marks, [&](const Mark& mark) { return code.starts_with(mark.start) && name.ends_with(mark.suffix); });
  return found == marks.end() ? otherwise : found->format;
}

std::string_view after_comments(std::string_view text) {
  for (text = trim(text); starts_with_any(text, {"//", "/*", ";"}); text = trim(text)) {
    const std::string_view end = text.starts_with("/*") ? "*/" : "\n";
    const size_t at = text.find(end, 1);
    text = at == std::string_view::npos ? "" : text.substr(at + end.size());
  }
  return text;
}

}  // namespace

cp_format_t settle_format(std::string& code, cp_format_t stated, const std::string& name) {
  if (code.empty()) fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is empty");
  const cp_format_t seen = format_by(binary_marks, code, name, CP_FORMAT_AUTO);
  if (stated == CP_FORMAT_BINARY && seen == CP_FORMAT_AUTO) return stated;  // A third party's own form.
  const bool stated_binary = std::ranges::count(binary_marks, stated, &Mark::format);
  if (stated != CP_FORMAT_AUTO && stated != seen && (stated_binary || seen != CP_FORMAT_AUTO)) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " does not begin as ", enum_name("cp_format_t", stated),
         " does");
  }
  if (seen != CP_FORMAT_AUTO) return seen;

  if (code.starts_with("BC\xC0\xDE")) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is LLVM bitcode; give the IR as text, as llvm-dis writes it");
  }
  if (starts_with_any(code, {"\xFF\xFE", "\xFE\xFF"})) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is UTF-16 text; save it as UTF-8");
  }
  code.erase(0, code.size() - without_bom(code).size());
  code.erase(code.find_last_not_of('\0') + 1);
  if (const size_t nul = code.find('\0'); nul != std::string::npos) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is neither a known binary format nor text: byte ", nul,
         " is NUL");
  }
  end_lines_with_lf(code);
  if (trim(code).empty()) fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is empty");
  return stated == CP_FORMAT_AUTO ? format_by(text_marks, after_comments(code), name, CP_FORMAT_SOURCE)
                                  : stated;
}

}  // namespace cp::loader
