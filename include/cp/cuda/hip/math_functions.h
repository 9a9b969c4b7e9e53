/* Programs include this by habit. <hip/hip_runtime.h> has what it stands for. */
#include <hip/hip_runtime.h>
