cp_add_folder(cp_support USES ${CMAKE_DL_LIBS} Threads::Threads)
target_include_directories(cp_support PUBLIC ${PROJECT_SOURCE_DIR}/include)
