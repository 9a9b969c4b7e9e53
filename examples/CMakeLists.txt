# Each folder here with a CMakeLists.txt is one example.
file(GLOB examples CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(example ${examples})
  cmake_path(GET example PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
