# Apart from the entry points, so that tests can give the search a cost function.
add_library(cp_tune_parts STATIC bench.cpp device_runner.cpp findings.cpp guard.cpp job.cpp outcome.cpp plan.cpp proof.cpp
            runner.cpp search.cpp space.cpp statistics.cpp tolerance.cpp)
target_link_libraries(cp_tune_parts PUBLIC cp::loader cp_support)
cp_show_headers(cp_tune_parts PUBLIC .)

add_library(cp_tune SHARED api.cpp)
add_library(cp::tune ALIAS cp_tune)
target_link_libraries(cp_tune PUBLIC cp::loader PRIVATE cp_tune_parts)
set_target_properties(cp_tune PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
cp_export_only_api(cp_tune)
