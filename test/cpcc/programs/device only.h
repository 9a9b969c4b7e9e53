__device__ inline int doubled(int value) { return 2 * value; }
