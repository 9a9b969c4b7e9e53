# The package's compiled module. It keeps to the stable ABI of Python 3.11, so one build serves every later version.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs Python's headers: install python3-dev")
  endif()
  cp_leave_out("the Python package" "there is no Python 3.11 or later with its headers; run scripts/setup")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/libcp)
add_library(cp_python_native MODULE native/arguments.cpp native/launcher.cpp native/module.cpp native/pending.cpp)
target_compile_definitions(cp_python_native PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(cp_python_native PRIVATE cp::loader Python::Module)
set_target_properties(cp_python_native PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib BUILD_WITH_INSTALL_RPATH ON)
if(SKBUILD)
  return()
endif()

# Puts the package together in the build tree: PYTHONPATH=build/release/python imports it from there.
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)
file(GLOB sources CONFIGURE_DEPENDS libcp/*.py libcp/*.pyi libcp/py.typed)
add_custom_target(cp_python ALL COMMAND ${CMAKE_COMMAND} -E copy_if_different ${sources} ${CP_GENERATED}/c.py ${package}
                  COMMENT "Gathering the Python package")
add_dependencies(cp_python cp_generated cp_tune cp_adapters cp_python_native)
