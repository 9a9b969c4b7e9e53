add_library(loader_stand_in MODULE stand_in.cpp)
target_include_directories(loader_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(loader_stand_in PRIVATE ${CMAKE_DL_LIBS})

add_executable(loader-probe probe.cpp)
target_link_libraries(loader-probe PRIVATE cp::loader)

# The dynamic linker does not follow $ORIGIN for a setuid program.
add_executable(surroundings-probe surroundings_probe.cpp)
target_link_libraries(surroundings-probe PRIVATE cp::loader cp_support)
set_target_properties(surroundings-probe PROPERTIES BUILD_RPATH_USE_ORIGIN OFF)

cp_add_test(loader SOURCES child.cpp discovery.cpp layers.cpp inputs.cpp surroundings.cpp verdicts.cpp
            LIBRARIES cp_support)
target_compile_definitions(
  test-loader PRIVATE PROBE="$<TARGET_FILE:loader-probe>" STAND_IN="$<TARGET_FILE:loader_stand_in>"
                      LIBRARY_FOLDER="$<TARGET_FILE_DIR:cp_loader>" NM="${CMAKE_NM}"
                      SURROUNDINGS_PROBE="$<TARGET_FILE:surroundings-probe>" READELF="${CMAKE_READELF}"
                      CONFORMANCE="$<TARGET_FILE:cp-conformance>" MINIMAL="$<TARGET_FILE_DIR:cp_adapter_minimal>")
add_dependencies(test-loader loader-probe surroundings-probe loader_stand_in cp_adapters cp-conformance cp_adapter_minimal)
