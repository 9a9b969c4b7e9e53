// A policy file's lines match nothing here, so they are only parsed.
__global__ void matches_no_policy() {}
