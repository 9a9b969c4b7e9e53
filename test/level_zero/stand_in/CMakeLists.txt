# The loader wants a getter for every table in its headers. These leave theirs empty, unless a source has its own.
file(GLOB headers ${CP_LEVEL_ZERO_INCLUDE}/level_zero/ze*_ddi.h)
set(getters "")
foreach(header ${headers})
  file(STRINGS ${header} lines REGEX "^ze[st]?Get[A-Za-z]*ProcAddrTable\\(")
  foreach(line ${lines})
    string(APPEND getters "__attribute__((weak, visibility(\"default\"))) int ${line}int v, void* t) {"
           " (void)v; (void)t; return 0; }\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT empty_tables.c CONTENT "${getters}")

add_library(ze_stand_in MODULE commands.cpp devices.cpp events.cpp lists.cpp memory.cpp migration.cpp modules.cpp
                               portable.cpp ../../support/driver_calls.cpp ${CMAKE_CURRENT_BINARY_DIR}/empty_tables.c)
target_include_directories(ze_stand_in PRIVATE ../../support)
target_include_directories(ze_stand_in SYSTEM PRIVATE ${CP_LEVEL_ZERO_INCLUDE} ${CP_OPENCL_INCLUDE})
target_link_libraries(ze_stand_in PRIVATE cp_target_intel Threads::Threads)
target_compile_options(ze_stand_in PRIVATE -O0)
target_link_options(ze_stand_in PRIVATE "LINKER:-z,nodelete")
set_target_properties(ze_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/level_zero)
