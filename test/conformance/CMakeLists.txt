add_subdirectory(${PROJECT_SOURCE_DIR}/conformance ${PROJECT_BINARY_DIR}/conformance)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/adapter ${PROJECT_BINARY_DIR}/examples/adapter)
