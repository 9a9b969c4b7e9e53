add_library(cp_support STATIC cache_folder.cpp compiler_options.cpp elf.cpp files.cpp includes.cpp library.cpp
                              process.cpp text.cpp)
target_include_directories(cp_support PUBLIC ${PROJECT_SOURCE_DIR}/source ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cp_support PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)
