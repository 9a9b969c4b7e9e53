#include "targets/clang/printing.hpp"

#include <bit>
#include <cstdio>

namespace cp::clang {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string formatted(const std::string& conversion, auto value) {
  const int size = std::snprintf(nullptr, 0, conversion.c_str(), value);
  if (size <= 0) return {};
  std::string piece(size, '\0');
  std::snprintf(piece.data(), piece.size() + 1, conversion.c_str(), value);
  return piece;
}

std::string convert(std::string_view written, const std::function<uint64_t(PrintedKind)>& next) {
  const auto next_int = [&] { return static_cast<int>(next(PrintedKind::narrow)); };
  std::string conversion;
  for (const char c : written) conversion += c == '*' ? std::to_string(next_int()) : std::string(1, c);
  // A negative precision counts as none.
  if (const size_t at = conversion.find(".-"); at != npos)
    conversion.erase(at, conversion.find_first_not_of("0123456789", at + 2) - at);
  const auto is_one_of = [&](std::string_view kinds) { return kinds.find(written.back()) != npos; };
  if (is_one_of("diouxX") && written.find_first_of("lzjt") != npos)
    return formatted(conversion, static_cast<long long>(next(PrintedKind::wide)));
  if (is_one_of("diouxXc")) return formatted(conversion, next_int());
  if (is_one_of("aAeEfFgG")) return formatted(conversion, std::bit_cast<double>(next(PrintedKind::wide)));
  if (is_one_of("p")) return formatted(conversion, std::bit_cast<const void*>(next(PrintedKind::wide)));
  if (is_one_of("s")) {
    std::erase(conversion, 'l');  // Kernels have no wide strings.
    return formatted(conversion, std::bit_cast<const char*>(next(PrintedKind::string)));
  }
  return std::string(written.back() == '%' ? "%" : written);
}

}  // namespace

std::string printed_text(std::string_view format, const std::function<uint64_t(PrintedKind)>& next) {
  std::string text;
  while (!format.empty()) {
    const size_t start = format.find('%');
    const size_t end = start == npos ? npos : format.find_first_not_of("-+ #0123456789.*hlzjt", start + 1);
    text += format.substr(0, end == npos ? npos : start);
    if (end == npos) break;
    text += convert(format.substr(start, end + 1 - start), next);
    format.remove_prefix(end + 1);
  }
  return text;
}

}  // namespace cp::clang
