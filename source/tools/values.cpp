#include "tools/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <random>

#include "support/error.hpp"
#include "support/files.hpp"
#include "tools/commands.hpp"
#include "tools/npy.hpp"

namespace cp::tools {
namespace {

// Calls `visit` with a zero of the type that `name` stands for.
template <class Visit>
auto with_type(std::string_view name, Visit visit) {
  if (name == "i8") return visit(int8_t{});
  if (name == "u8") return visit(uint8_t{});
  if (name == "i16") return visit(int16_t{});
  if (name == "u16") return visit(uint16_t{});
  if (name == "i32") return visit(int32_t{});
  if (name == "u32") return visit(uint32_t{});
  if (name == "i64") return visit(int64_t{});
  if (name == "u64") return visit(uint64_t{});
  if (name == "f32") return visit(float{});
  if (name == "f64") return visit(double{});
  throw UsageError(cat("'", name, "' is no type; the types are i8 to i64, u8 to u64, f32 and f64"));
}

template <class Element>
Element parse_element(std::string_view text) {
  text = trim(text);
  if constexpr (std::is_integral_v<Element>) {
    if (text.find_first_of("KMG") != std::string_view::npos)
      return static_cast<Element>(parse_count(text, std::numeric_limits<Element>::max()));
  }
  Element element{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), element);
  if (error != std::errc() || end != text.data() + text.size())
    throw UsageError(cat("'", text, "' is no number of this type"));
  return element;
}

template <class Element, class Make>
std::string generate(size_t count, Make make) {
  std::string bytes(count * sizeof(Element), '\0');
  for (size_t index = 0; index < count; ++index) {
    const auto element = static_cast<Element>(make(index));
    std::memcpy(&bytes[index * sizeof element], &element, sizeof element);
  }
  return bytes;
}

// Without bounds, integers take any value and reals lie in [0, 1).
template <class Element>
std::string random_elements(size_t count, const std::vector<std::string_view>& words, uint64_t seed) {
  if (words.size() != 1 && words.size() != 3) throw UsageError("write random, or random:LOW:HIGH");
  const bool bounded = words.size() == 3;
  const Element low = bounded ? parse_element<Element>(words[1]) : 0;
  const Element high = bounded ? parse_element<Element>(words[2]) : 1;
  if (!(low < high) || std::isinf(double(high) - double(low)))
    throw UsageError("random's bounds must be finite, the first below the second");
  std::mt19937_64 engine(seed);
  return generate<Element>(count, [&](size_t) {
    if constexpr (std::is_integral_v<Element>) {
      return bounded ? uint64_t(low) + engine() % (uint64_t(high) - uint64_t(low)) : engine();
    } else {
      const double share = double(engine() >> 11) * 0x1p-53;
      return std::min(Element(low + share * (double(high) - low)), std::nextafter(high, low));
    }
  });
}

template <class Element>
std::string make_elements(std::optional<size_t> count, std::string_view contents, uint64_t seed) {
  const std::vector<std::string_view> words = split(contents, ':');
  if (contents == "zero" || contents == "iota" || words[0] == "random") {
    if (!count) throw UsageError("a count is needed, as in f32[1024]");
    if (words[0] == "random") return random_elements<Element>(*count, words, seed);
    return generate<Element>(*count, [iota = contents == "iota"](size_t index) { return iota ? index : 0; });
  }
  std::vector<Element> listed;
  for (const std::string_view text : split(contents, ',')) listed.push_back(parse_element<Element>(text));
  if (listed.size() != 1 && count.value_or(listed.size()) != listed.size())
    throw UsageError(cat(listed.size(), " elements are listed, not ", *count));
  return generate<Element>(count.value_or(listed.size()),
                           [&](size_t index) { return listed[listed.size() == 1 ? 0 : index]; });
}

size_t size_of(std::string_view type) {
  return with_type(type, [](auto element) { return sizeof element; });
}

void read_elements(const std::string& path, std::optional<size_t> count, Value& value) {
  const size_t size = size_of(value.type);
  value.bytes = read_file(path);
  if (is_npy(path, value.bytes)) {
    Array array = read_npy(path, std::move(value.bytes), value.type);
    value.bytes = std::move(array.bytes);
    value.shape = std::move(array.shape);
  }
  if (value.bytes.size() != count.value_or(value.bytes.size() / size) * size) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", path, "' has ", value.bytes.size(),
         " bytes of data, which is not ", count ? cat(*count) : "a whole number of", " elements of ", size,
         " bytes");
  }
}

Value parse(std::string_view text, uint64_t seed) {
  if (text == "null") return {"u64", false, std::string(sizeof(void*), '\0')};
  const size_t colon = text.find(':');
  const std::string_view head = text.substr(0, colon);
  const size_t bracket = head.find('[');
  Value value{std::string(head.substr(0, bracket)), bracket != std::string_view::npos, {}};
  if (value.buffer ? !head.ends_with(']') : colon == std::string_view::npos)
    throw UsageError("write a scalar as in i32:7, a buffer as in f32[1024]:iota, or null");
  std::optional<size_t> count;
  if (value.buffer && bracket + 2 < head.size())
    count = parse_count(head.substr(bracket + 1, head.size() - bracket - 2), uint64_t{1} << 48);
  const std::string_view contents = colon == std::string_view::npos ? "zero" : text.substr(colon + 1);
  if (contents.starts_with("file:")) {
    read_elements(file_of(text), count, value);
    return value;
  }
  value.bytes = with_type(
      value.type, [&]<class Element>(Element) { return make_elements<Element>(count, contents, seed); });
  return value;
}

}  // namespace

Value parse_value(std::string_view text, uint64_t seed) {
  try {
    return parse(text, seed);
  } catch (const UsageError& error) {
    throw UsageError(cat("the value '", text, "': ", error.what()));
  }
}

std::string file_of(std::string_view text) {
  const std::string_view contents = text.substr(text.find(':') + 1);
  return std::string(contents.starts_with("file:") ? contents.substr(5) : "");
}

uint64_t element_count(std::string_view type, size_t bytes) {
  if (bytes % size_of(type))
    throw UsageError(cat(bytes, " bytes are no whole number of ", type, " elements"));
  return bytes / size_of(type);
}

uint64_t parse_count(std::string_view text, uint64_t limit) {
  text = trim(text);
  const int shift = text.ends_with('K') ? 10 : text.ends_with('M') ? 20 : text.ends_with('G') ? 30 : 0;
  const auto number = parse_number(text.substr(0, text.size() - (shift ? 1 : 0)));
  if (!number || *number > limit >> shift)
    throw UsageError(cat("'", text, "' is no whole number from 0 to ", limit));
  return *number << shift;
}

std::string format_elements(std::string_view type, std::string_view bytes) {
  return with_type(type, [&]<class Element>(Element element) {
    const uint64_t count = element_count(type, bytes.size());
    std::string text;
    for (size_t at = 0; at < count * sizeof element; at += sizeof element) {
      std::memcpy(&element, &bytes[at], sizeof element);
      char digits[32];
      if (at) text += ' ';
      text.append(digits, std::to_chars(digits, std::end(digits), element).ptr);
    }
    return text;
  });
}

}  // namespace cp::tools
