# Language, warnings and the layout of the build tree.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Relative run paths let a build tree run from wherever it is copied to.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Descriptors are meant to be initialised in part. GCC 12 reports -Wrestrict falsely inside std::string.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")

if(CP_SANITIZE MATCHES fuzzer)
  # A fuzzer needs speed, so scripts/fuzz chooses the optimisation.
  add_compile_options(-fsanitize=${CP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${CP_SANITIZE})
elseif(CP_SANITIZE)
  # Catch2 tests are most of the build, so they are compiled as in a plain one, which ccache may have already.
  set(sanitize -fsanitize=${CP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O0 -g1 -UNDEBUG
               -D_GLIBCXX_ASSERTIONS)
  add_compile_options("$<$<NOT:$<BOOL:$<TARGET_PROPERTY:CP_USES_CATCH>>>:${sanitize}>")
  add_link_options(-fsanitize=${CP_SANITIZE})
endif()

# scripts/setup puts what apt does not have under libcp/ in one of these.
set(CP_DATA_FOLDERS $ENV{XDG_DATA_HOME} $ENV{HOME}/.local/share /usr/local/share)

find_program(CP_CCACHE ccache)
if(CP_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CP_CCACHE})
endif()

find_package(Threads REQUIRED)
