#include <cp/kernel.h>

#include "factor.h"

CP_KERNEL void fill(CP_GLOBAL int* values) { values[cp_global_id(0)] = FACTOR; }
