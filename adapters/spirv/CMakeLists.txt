if(NOT TARGET cp_policy_spirv)
  return()
endif()

add_library(cp_spirv_toolchain STATIC addresses.cpp front_end.cpp imports.cpp interface.cpp linked_ir.cpp specialize.cpp toolchain.cpp)
target_link_libraries(cp_spirv_toolchain PUBLIC cp_clang cp_core cp_policy_llvm cp_policy_spirv)
cp_embed(cp_spirv_toolchain prelude_h prelude.h)
