// The operations that reductions and scans take.
#pragma once
#pragma GCC system_header

#include "../../cooperative_groups.h"

namespace cooperative_groups {

#define __CP_OPERATION(_Name, _Result)                                          \
  template <class _T>                                                           \
  struct _Name {                                                                \
    __CP_LIBRARY_DEVICE _T operator()(_T __a, _T __b) const { return _Result; } \
  }
__CP_OPERATION(plus, __a + __b);
__CP_OPERATION(less, __b < __a ? __b : __a);  // These two give a value, not a bool.
__CP_OPERATION(greater, __a < __b ? __b : __a);
__CP_OPERATION(bit_and, __a& __b);
__CP_OPERATION(bit_or, __a | __b);
__CP_OPERATION(bit_xor, __a ^ __b);
#undef __CP_OPERATION

// The type that reducing or scanning `__value` with `__op` gives.
#define __CP_COMBINED decltype(__cp::__decayed(__op(__value, __value)))

}  // namespace cooperative_groups
