# What `cmake --install` and CPack deliver. Every path in the tree is relative, so it can be moved.

if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR libcp/lib)
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The loader finds the adapters beside itself, and they find their helper program there.
get_target_property(plugins cp_adapters MANUALLY_ADDED_DEPENDENCIES)
if(TARGET cp-compile)
  list(APPEND plugins cp-compile)
endif()
install(TARGETS ${plugins} DESTINATION ${CMAKE_INSTALL_LIBDIR})

# One run path serves both trees. Otherwise CMake pads the build tree's with an empty entry, the current folder.
set_target_properties(cp_tune PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)

if(SKBUILD)
  # A wheel holds no links, so each library is one file that has its SONAME as its name.
  set_target_properties(cp_loader cp_tune PROPERTIES VERSION 0)
  install(TARGETS cp_loader cp_tune LIBRARY NAMELINK_SKIP)
  install(FILES ${CP_GENERATED}/c.py DESTINATION libcp)
  install(TARGETS cp_python_native DESTINATION libcp)
  return()
endif()

# cpctl finds it beside the loader.
if(TARGET cp_preload)
  install(TARGETS cp_preload DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

set_target_properties(cp_loader PROPERTIES EXPORT_NAME loader)
set_target_properties(cp_tune PROPERTIES EXPORT_NAME tune)
install(TARGETS cp_loader cp_tune EXPORT cp INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set_target_properties(cp_runtime_api PROPERTIES EXPORT_NAME runtime_api INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS cp_runtime_api EXPORT cp INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cp/cuda
                                                              ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/cp TYPE INCLUDE)
install(FILES ${CP_GENERATED}/cp.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cp)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(run_paths $ORIGIN/${bin_to_lib} $ORIGIN/../lib)
list(REMOVE_DUPLICATES run_paths)
foreach(program cpcc cpctl cp-conformance)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "${run_paths}" BUILD_WITH_INSTALL_RPATH ON)
    if(NOT program STREQUAL cpcc)
      install(TARGETS ${program})
    endif()
  endif()
endforeach()
install(TARGETS cpcc EXPORT cp)
file(RELATIVE_PATH bin_to_include ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT bin_to_include STREQUAL ../include)
  target_compile_definitions(cpcc PRIVATE CP_BIN_TO_INCLUDE="${bin_to_include}")
endif()

set(staging ${PROJECT_BINARY_DIR}/package)
install(EXPORT cp NAMESPACE cp:: FILE cp-targets.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cp)
write_basic_package_version_file(${staging}/cp-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${staging}/cp-config-version.cmake cmake/package/cp-config.cmake cmake/package/cp-functions.cmake
              cmake/package/cp-embed.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cp)

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(module cp cp-tune)
  configure_file(cmake/package/${module}.pc.in ${staging}/${module}.pc @ONLY)
  install(FILES ${staging}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(kit ${CMAKE_INSTALL_DATADIR}/cp/adapter-kit)
install(DIRECTORY examples/adapter/ DESTINATION ${kit} PATTERN CMakeLists.txt EXCLUDE)
install(FILES cmake/package/adapter-kit.cmake DESTINATION ${kit} RENAME CMakeLists.txt)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libcp)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libcp RENAME copyright)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME libcp)
  set(CPACK_PACKAGE_CONTACT "The libcp authors")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
  set(CPACK_PACKAGE_DESCRIPTION "The loader, adapters, tuner, headers, tools and adapter kit, and cpcc with its runtime.")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_PACKAGE_FILE_NAME libcp-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19, libclang-rt-19-dev, libomp-19-dev")
  include(CPack)
endif()
