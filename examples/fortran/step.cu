// What a compiler might emit for a kernel that uses the module `model` of variables.f90.
#include <cp/kernel.h>

CP_VARIABLE double factor;
CP_EXTERN_VARIABLE double field[8];
CP_EXTERN_VARIABLE int visits[8];

CP_KERNEL void step(double shift) {
  const uint32_t i = cp_thread_id(0);
  field[i] = field[i] * factor + shift;
  visits[i] += 1;
}
