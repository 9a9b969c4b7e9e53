/* Programs include this by habit. <cuda_runtime.h> has what it stands for. */
#include <cuda_runtime.h>
