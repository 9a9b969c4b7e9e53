cp_add_folder(cp_support USES ${CMAKE_DL_LIBS} Threads::Threads)
target_include_directories(cp_support PUBLIC ${PROJECT_SOURCE_DIR}/include)

# The include scanner must know the headers that the toolchains have built in.
set(built_in ${PROJECT_SOURCE_DIR}/include/cp/cuda)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${built_in} ${built_in}/*)
list(JOIN names " " names)
set_source_files_properties(includes.cpp PROPERTIES COMPILE_DEFINITIONS "CP_BUILT_IN_HEADERS=\"${names}\"")
