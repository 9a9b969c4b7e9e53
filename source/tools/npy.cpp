// A file is a mark, a version, the length of a header, the header, and the elements. The header is a Python
// dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
#include "tools/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/error.hpp"

namespace cp::tools {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_mark = "\x93NUMPY";
constexpr size_t npy_alignment = 64;
constexpr size_t most_dimensions = 64;  // NumPy's own limit.

uint64_t size_of(std::string_view type) { return *parse_number(type.substr(1)) / 8; }

// "f32" is "f4" to NumPy.
std::string code_of(std::string_view type) { return cat(type[0], size_of(type)); }

// What to say of elements that NumPy calls `code`.
std::string describe(std::string_view code, std::string_view wanted) {
  for (const std::string_view type : {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"})
    if (code == code_of(type)) return cat(type, ", not ", wanted, "; say ", type, " or");
  const std::string_view name = code == "f2"            ? "float16"
                                : code == "b1"          ? "bool"
                                : code.starts_with('c') ? "complex numbers"
                                : code.starts_with('O') ? "Python objects"
                                                        : "another type";
  return cat(name, " (dtype '", code, "'), not ", wanted, ';');
}

class Reader {
 public:
  Reader(const std::string& path, std::string_view contents) : path_(path) {
    if (contents.starts_with("PK")) refuse("is a .npz archive; save one array with numpy.save");
    if (!contents.starts_with(npy_mark))
      refuse("is no .npy file: it does not begin with NumPy's mark. Give raw bytes another name");
    if (contents.size() < 12) refuse("is cut short in its header");
    const unsigned version = static_cast<unsigned char>(contents[6]);
    if (version < 1 || version > 3) refuse("has the unknown .npy version ", version);
    const size_t length_bytes = version == 1 ? 2 : 4;
    uint32_t length = 0;
    std::memcpy(&length, &contents[8], length_bytes);
    data_offset = 8 + length_bytes + length;
    if (data_offset > contents.size()) refuse("is cut short in its header");
    header_ = contents.substr(8 + length_bytes, length);
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", path_, "' ", parts...);
  }

  std::string_view dtype() const {
    const std::string_view text = after("descr");
    if (text.starts_with('[')) refuse("holds records (a structured dtype); save each field on its own");
    const size_t end = text.find_first_of("'\"", 1);
    if (text.find_first_of("'\"") != 0 || end == text.npos || end < 3) damaged("descr");
    return text.substr(1, end - 1);
  }

  bool fortran_order() const {
    const std::string_view text = after("fortran_order");
    if (!text.starts_with("True") && !text.starts_with("False")) damaged("fortran_order");
    return text.starts_with("True");
  }

  std::vector<uint64_t> shape() const {
    const std::string_view text = after("shape");
    if (!text.starts_with('(') || text.find(')') == text.npos) damaged("shape");
    std::vector<std::string_view> words = split(text.substr(1, text.find(')') - 1), ',');
    if (trim(words.back()).empty()) words.pop_back();
    std::vector<uint64_t> sizes;
    for (const std::string_view word : words) {
      const auto size = parse_number(trim(word));
      if (!size || sizes.size() == most_dimensions) damaged("shape");
      sizes.push_back(*size);
    }
    return sizes;
  }

  size_t data_offset = 0;

 private:
  [[noreturn]] void damaged(std::string_view key) const {
    refuse("has a damaged header: no valid '", key, "'");
  }

  // The header from the key's value on.
  std::string_view after(std::string_view key) const {
    const size_t at = std::min(header_.find(cat('\'', key, '\'')), header_.find(cat('"', key, '"')));
    const std::string_view rest = at == header_.npos ? "" : trim(header_.substr(at + key.size() + 2));
    if (!rest.starts_with(':')) damaged(key);
    return trim(rest.substr(1));
  }

  const std::string& path_;
  std::string_view header_;
};

std::string tuple_of(const std::vector<uint64_t>& shape) {
  return cat('(', join(shape), shape.size() == 1 ? ",)" : ")");
}

}  // namespace

bool is_npy(std::string_view path, std::string_view contents) {
  const std::string name = lower_case(path);
  return name.ends_with(".npy") || contents.starts_with(npy_mark) ||
         (name.ends_with(".npz") && contents.starts_with("PK"));
}

Array read_npy(const std::string& path, std::string contents, std::string_view type) {
  const Reader file(path, contents);
  const std::string_view dtype = file.dtype();
  const std::string_view code = dtype.substr(dtype.find_first_of("<>|=") == 0 ? 1 : 0);
  const std::string convert = cat(" convert it with astype('<", code_of(type), "')");
  if (code != code_of(type)) file.refuse("holds ", describe(code, type), convert);
  if (dtype[0] == '>' && size_of(type) > 1)
    file.refuse("has big-endian byte order ('", dtype, "');", convert);
  std::vector<uint64_t> shape = file.shape();
  // With one long dimension, both orders are the same.
  if (file.fortran_order() && std::ranges::count_if(shape, [](uint64_t size) { return size > 1; }) > 1)
    file.refuse("is in Fortran order; save numpy.ascontiguousarray(x), or x.T to keep its layout");
  uint64_t needed = std::ranges::count(shape, 0U) ? 0 : size_of(type);
  for (const uint64_t size : shape) {
    if (__builtin_mul_overflow(needed, size, &needed))
      file.refuse("has a damaged header: its shape is too large");
  }
  if (const size_t held = contents.size() - file.data_offset; held != needed) {
    file.refuse(held < needed ? "is cut short" : "has more than one array's data", ": the shape ",
                tuple_of(shape), " takes ", needed, " bytes, and it has ", held);
  }
  return {std::move(shape), std::move(contents.erase(0, file.data_offset))};
}

std::string write_npy(const Array& array, std::string_view type) {
  std::string header = cat("{'descr': '", size_of(type) == 1 ? '|' : '<', code_of(type),
                           "', 'fortran_order': False, 'shape': ", tuple_of(array.shape), ", }");
  const size_t unpadded = npy_mark.size() + 4 + header.size() + 1;
  header.append((npy_alignment - unpadded % npy_alignment) % npy_alignment, ' ') += '\n';
  return cat(npy_mark, '\1', '\0', static_cast<char>(header.size()), static_cast<char>(header.size() >> 8),
             header, array.bytes);
}

}  // namespace cp::tools
