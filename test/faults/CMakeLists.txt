add_library(faults_job STATIC job.cpp)
target_include_directories(faults_job PUBLIC .)
target_link_libraries(faults_job PUBLIC cp::loader)
target_compile_options(faults_job PRIVATE -O0)
