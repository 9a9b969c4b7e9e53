// NumPy's .npy files, for arrays of cpctl's element types.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cp::tools {

// An array in C order.
struct Array {
  std::vector<uint64_t> shape;
  std::string bytes;
};

// Whether a file is meant as NumPy's, by its name or by how its contents begin.
bool is_npy(std::string_view path, std::string_view contents = {});

// Fails, naming the cause, unless the contents are one whole array of `type`, such as "f32", that a kernel
// can read as it is. `path` is for messages.
Array read_npy(const std::string& path, std::string contents, std::string_view type);

std::string write_npy(const Array& array, std::string_view type);

}  // namespace cp::tools
