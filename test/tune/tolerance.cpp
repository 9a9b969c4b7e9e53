// How far apart two arrays of floats are.
#include "tune/tolerance.hpp"

#include <cmath>
#include <vector>

#include "catch.hpp"

namespace {

template <class Element>
double apart(cp_tune_element_t element, const std::vector<Element>& a, const std::vector<Element>& b) {
  const auto bytes = [](const std::vector<Element>& values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Element));
  };
  return cp::tune::deviation(element, bytes(a), bytes(b));
}

}  // namespace

TEST_CASE("a deviation is a fraction of the largest number, in each format") {
  CHECK(apart<double>(CP_TUNE_ELEMENT_F64, {-4, 1}, {-4, 2}) == 0.25);
  CHECK(apart<float>(CP_TUNE_ELEMENT_F32, {-4, 1}, {-4, 2}) == 0.25);
  CHECK(apart<uint16_t>(CP_TUNE_ELEMENT_F16, {0xc400, 0x3c00}, {0xc400, 0x4000}) == 0.25);
  CHECK(apart<uint16_t>(CP_TUNE_ELEMENT_BF16, {0xc080, 0x3f80}, {0xc080, 0x4000}) == 0.25);
  CHECK(apart<uint16_t>(CP_TUNE_ELEMENT_F16, {0x0400}, {0x0200}) == 0.5);  // The second is subnormal.
}

TEST_CASE("no tolerance covers a NaN or an infinity that the other array lacks") {
  CHECK(apart<float>(CP_TUNE_ELEMENT_F32, {NAN, INFINITY, 4}, {NAN, INFINITY, 5}) == 0.25);
  CHECK(std::isinf(apart<float>(CP_TUNE_ELEMENT_F32, {1, 4}, {NAN, 4})));
  CHECK(std::isinf(apart<float>(CP_TUNE_ELEMENT_F32, {INFINITY, 4}, {-INFINITY, 4})));
  CHECK(std::isinf(apart<uint16_t>(CP_TUNE_ELEMENT_F16, {0x3c00}, {0x7e00})));
  CHECK(std::isinf(apart<float>(CP_TUNE_ELEMENT_F32, {0}, {1})));
}
