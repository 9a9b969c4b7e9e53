find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  cp_leave_out(cpctl "it needs CLI11 and nlohmann-json")
  return()
endif()

file(GLOB program_sources CONFIGURE_DEPENDS program/*.cpp)
add_executable(cpctl build.cpp cache.cpp devices.cpp json.cpp main.cpp npy.cpp outputs.cpp policy_file.cpp run.cpp
                     status.cpp tune.cpp values.cpp workload.cpp ${program_sources})
cp_show_headers(cpctl PRIVATE .)
target_link_libraries(cpctl PRIVATE cp::tune cp_policy_syntax cp_preload_protocol CLI11::CLI11 nlohmann_json::nlohmann_json)

# These only parse options and print; optimising CLI11 and nlohmann-json would triple their build time.
set_source_files_properties(build.cpp cache.cpp devices.cpp json.cpp main.cpp tune.cpp PROPERTIES COMPILE_OPTIONS -O0)
