# cp_opencl_environment(variable name folder): sets the variable to the environment in which a test sees only the
# OpenCL driver that conda-forge installed in `folder`.
function(cp_opencl_environment variable name folder)
  # The driver needs its own, newer C++ library. The rest of its folder must stay out of the compilers' sight.
  set(libraries ${PROJECT_BINARY_DIR}/${name}-libraries)
  file(MAKE_DIRECTORY ${libraries})
  foreach(library libstdc++.so.6 libgcc_s.so.1)
    file(CREATE_LINK ${folder}/lib/${library} ${libraries}/${library} SYMBOLIC)
  endforeach()
  set(${variable} OCL_ICD_VENDORS=${folder}/etc/OpenCL/vendors LD_LIBRARY_PATH=${libraries} PARENT_SCOPE)
endfunction()
