add_library(cp_loader SHARED adapters.cpp builds.cpp cache.cpp deployed_policies.cpp devices.cpp dispatch.cpp
                             errors.cpp format.cpp image.cpp launch_ranges.cpp registry.cpp selection.cpp
                             ${CP_GENERATED}/entry_points.cpp)
add_library(cp::loader ALIAS cp_loader)
add_dependencies(cp_loader cp_generated)
target_include_directories(cp_loader PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(cp_loader PRIVATE cp_layers cp_api cp_policy_syntax)
target_compile_definitions(cp_loader PRIVATE CP_VERSION="${PROJECT_VERSION}")
set_target_properties(cp_loader PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
cp_export_only_api(cp_loader)
if(NOT CP_SANITIZE)
  # A C or Fortran program would otherwise spend most of the loader's start-up on loading libstdc++.
  target_link_options(cp_loader PRIVATE -static-libstdc++ "LINKER:--gc-sections")
endif()
