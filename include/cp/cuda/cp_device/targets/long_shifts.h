// NVIDIA's results for shifts by a constant amount that is out of range. libcp's build turns each
// such `x << n` into `x << __cp_amount() + n`.
#pragma once
#pragma clang system_header

struct __cp_amount {
  unsigned __bits;
  constexpr __cp_amount operator+(unsigned __more) const { return {__bits + __more}; }
  constexpr __cp_amount operator-(unsigned __less) const { return {__bits - __less}; }
};
template <class _T>
constexpr auto operator<<(_T x, __cp_amount __n) -> decltype(+x) {
  return __n.__bits < 8 * sizeof(+x) ? x << __n.__bits : 0;
}
template <class _T>
constexpr auto operator>>(_T x, __cp_amount __n) -> decltype(+x) {
  return __n.__bits < 8 * sizeof(+x) ? x >> __n.__bits : x >> (8 * sizeof(+x) - 1) >> 1;
}
