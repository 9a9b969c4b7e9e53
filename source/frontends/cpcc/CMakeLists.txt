file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cpcc ${sources})
add_executable(cp::cpcc ALIAS cpcc)
cp_show_headers(cpcc PRIVATE .)
target_link_libraries(cpcc PRIVATE cp::loader cp_embedding cp_support)
add_dependencies(cpcc cp_adapters cp_runtime_api)
include(${PROJECT_SOURCE_DIR}/cmake/package/cp-functions.cmake)

# cpcc looks for the headers in ../include, as in an installed tree.
file(REAL_PATH ${PROJECT_BINARY_DIR} build_tree)
file(RELATIVE_PATH headers ${build_tree} ${PROJECT_SOURCE_DIR}/include)
if(NOT headers STREQUAL include)
  file(CREATE_LINK ${headers} ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()

# cpcc spends its time in the compilers that it runs.
target_compile_options(cpcc PRIVATE -O0)
