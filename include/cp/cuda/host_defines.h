/* Programs include this by habit. <vector_types.h> has what it stands for. */
#include "vector_types.h"
