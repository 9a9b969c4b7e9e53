add_subdirectory(${PROJECT_SOURCE_DIR}/conformance ${PROJECT_BINARY_DIR}/conformance)
