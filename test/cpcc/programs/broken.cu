__device__ void nowhere();

__global__ void unused() { nowhere(); }
