file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cpcc ${sources})
add_executable(cp::cpcc ALIAS cpcc)
cp_show_headers(cpcc PRIVATE .)
target_link_libraries(cpcc PRIVATE cp::loader cp_embedding cp_support)
add_dependencies(cpcc cp_adapters)

# cpcc looks for the headers in ../include, as in an installed tree.
file(RELATIVE_PATH headers ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/include)
if(NOT headers STREQUAL include)
  file(CREATE_LINK ${headers} ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()

# cpcc spends its time in the compilers that it runs.
target_compile_options(cpcc PRIVATE -O0)
