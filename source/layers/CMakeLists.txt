add_library(cp_layers OBJECT accounts.cpp trace_line.cpp ${CP_GENERATED}/tracing.cpp
                             ${CP_GENERATED}/validation.cpp)
add_dependencies(cp_layers cp_generated)
target_link_libraries(cp_layers PRIVATE cp_api)
