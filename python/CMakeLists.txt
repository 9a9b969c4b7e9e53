# Puts the package together in the build tree: PYTHONPATH=build/release/python imports it from there.
set(package ${CMAKE_CURRENT_BINARY_DIR}/libcp)
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS libcp/*.py libcp/py.typed)
add_custom_target(cp_python ALL COMMAND ${CMAKE_COMMAND} -E copy_if_different ${sources} ${CP_GENERATED}/c.py ${package}
                  COMMENT "Gathering the Python package")
add_dependencies(cp_python cp_generated cp_tune cp_adapters)
