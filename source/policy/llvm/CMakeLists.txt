add_library(cp_policy_llvm STATIC
  access.cpp amdgpu.cpp amdgpu_bits.cpp amdgpu_proof.cpp amdgpu_writer.cpp globals.cpp
  instruction.cpp ir.cpp lower.cpp pointers.cpp syntax.cpp types.cpp walk.cpp x86.cpp)
target_link_libraries(cp_policy_llvm PUBLIC cp_policy)
cp_embed(cp_policy_llvm x86_streaming x86_streaming.ll)
