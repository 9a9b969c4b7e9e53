# Finds the PoCL that scripts/setup installed. CP_ON_POCL is the environment of a test that runs on it, with two
# devices; it is empty if there is none.
find_path(CP_POCL_FOLDER etc/OpenCL/vendors/pocl.icd NO_DEFAULT_PATH PATH_SUFFIXES libcp/pocl
          PATHS ${CP_DATA_FOLDERS})
set(CP_ON_POCL "")
if(NOT CP_POCL_FOLDER)
  return()
endif()

# PoCL needs its own, newer C++ library. The rest of its folder must stay out of the compilers' sight.
set(pocl_libraries ${PROJECT_BINARY_DIR}/pocl-libraries)
file(MAKE_DIRECTORY ${pocl_libraries})
foreach(name libstdc++.so.6 libgcc_s.so.1)
  file(CREATE_LINK ${CP_POCL_FOLDER}/lib/${name} ${pocl_libraries}/${name} SYMBOLIC)
endforeach()
# Specialisation would compile each kernel again for each block size.
set(CP_ON_POCL OCL_ICD_VENDORS=${CP_POCL_FOLDER}/etc/OpenCL/vendors LD_LIBRARY_PATH=${pocl_libraries}
               "POCL_DEVICES=cpu cpu" POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache
               POCL_WORK_GROUP_SPECIALIZATION=0)
