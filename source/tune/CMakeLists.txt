# The search knows no device, so that tests can give it a cost function.
add_library(cp_tune_search STATIC search.cpp)
target_link_libraries(cp_tune_search PUBLIC cp_support)

add_library(cp_tune SHARED api.cpp device_trials.cpp guard.cpp job.cpp outcome.cpp space.cpp)
add_library(cp::tune ALIAS cp_tune)
target_link_libraries(cp_tune PUBLIC cp::loader PRIVATE cp_tune_search)
set_target_properties(cp_tune PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
cp_export_only_api(cp_tune)
