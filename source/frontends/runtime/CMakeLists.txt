# The runtime API of CUDA and HIP. A call that both have is defined under CUDA's name, and the linker adds HIP's.
set(headers ${PROJECT_SOURCE_DIR}/include/cp/cuda)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers}/cp_api/calls.h)
file(READ ${headers}/cp_api/calls.h calls)
string(REGEX MATCHALL "__CP_(CALL __CP|PTDS|PTSZ)\\([A-Za-z0-9]+\\)" names "${calls}")
list(TRANSFORM names REPLACE "__CP_CALL __CP\\((.*)\\)" "hip\\1 = cuda\\1")
list(TRANSFORM names REPLACE "__CP_PTDS\\((.*)\\)" "hip\\1_spt = cuda\\1_ptds")
list(TRANSFORM names REPLACE "__CP_PTSZ\\((.*)\\)" "hip\\1_spt = cuda\\1_ptsz")
foreach(name RegisterFatBinary UnregisterFatBinary RegisterFunction RegisterVar PushCallConfiguration
             PopCallConfiguration)
  list(APPEND names "__hip${name} = __cuda${name}")
endforeach()
# CUDA 12 has these under a second name.
foreach(name EventElapsedTime MemAdvise MemPrefetchAsync)
  list(APPEND names "cuda${name}_v2 = cuda${name}")
endforeach()
list(APPEND names "hipCreateChannelDesc = cudaCreateChannelDesc" "__cudaLaunchKernel = cudaLaunchKernel"
                  "__cudaLaunchKernel_ptsz = cudaLaunchKernel_ptsz")
list(JOIN names ";\n" script)
set(hip_names ${CMAKE_CURRENT_BINARY_DIR}/hip_names.ld)
file(CONFIGURE OUTPUT ${hip_names} CONTENT "${script};\n")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cp_runtime_api SHARED ${sources})
add_library(cp::runtime_api ALIAS cp_runtime_api)
target_link_libraries(cp_runtime_api PRIVATE cp::loader cp_support cp_embedding)
cp_show_headers(cp_runtime_api PRIVATE .)
target_compile_definitions(cp_runtime_api PRIVATE __CP_NO_OVERLOADS)
target_include_directories(cp_runtime_api PUBLIC "$<BUILD_INTERFACE:${headers};${PROJECT_SOURCE_DIR}/include>")
# Handles and the threads' destructors point into the library, so it is never unloaded.
target_link_options(cp_runtime_api PRIVATE ${hip_names} "LINKER:-z,nodelete" "LINKER:-Bsymbolic-functions"
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(cp_runtime_api PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINK_DEPENDS "${hip_names};${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_dependencies(cp_runtime_api cp_adapters)
