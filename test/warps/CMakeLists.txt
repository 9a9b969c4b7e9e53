# This takes the host, and an NVIDIA GPU if one shows: the GPU is where the expected values come from.
cp_add_test(warps SOURCES warps.cpp LIBRARIES cp::loader)
add_dependencies(test-warps cp_adapters)
