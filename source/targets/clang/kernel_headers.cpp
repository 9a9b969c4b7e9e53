#include "targets/clang/kernel_headers.hpp"

#include "embedded/accesses_h.hpp"
#include "embedded/atomics_h.hpp"
#include "embedded/heap_type_h.hpp"
#include "embedded/kernel_h.hpp"

namespace cp {

std::vector<Header> kernel_headers(std::initializer_list<Header> others) {
  std::vector<Header> headers{{"cp/kernel.h", embedded::kernel_h},
                              {"cp/kernel/accesses.h", embedded::accesses_h},
                              {"cp/kernel/atomics.h", embedded::atomics_h},
                              {"cp/heap_type.h", embedded::heap_type_h}};
  headers.insert(headers.end(), others);
  return headers;
}

}  // namespace cp
