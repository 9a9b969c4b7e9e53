cp_add_folder(cp_target_clang USES cp_build)
foreach(header kernel kernel/accesses kernel/atomics heap_type)
  cmake_path(GET header FILENAME name)
  cp_embed(cp_target_clang ${name}_h ${PROJECT_SOURCE_DIR}/include/cp/${header}.h)
endforeach()

set(folder ${PROJECT_SOURCE_DIR}/include/cp/cuda)
set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/cuda_headers.inc)
file(GLOB_RECURSE cuda_headers CONFIGURE_DEPENDS ${folder}/*)
add_custom_command(OUTPUT ${output} DEPENDS ${cuda_headers} embed_folder.cmake
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DOUTPUT=${output}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_folder.cmake)
target_sources(cp_target_clang PRIVATE ${output})
target_include_directories(cp_target_clang SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
