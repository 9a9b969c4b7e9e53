add_executable(cp-demo demo.cpp)
target_link_libraries(cp-demo PRIVATE cp::tune)
