add_library(cp_clang STATIC driver.cpp)
target_include_directories(cp_clang PUBLIC ${PROJECT_SOURCE_DIR}/adapters)
target_link_libraries(cp_clang PUBLIC cp_support)
