add_test(NAME spec-generator COMMAND ${CP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_generator.py)

add_test(NAME spec-coverage COMMAND ${CP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/coverage.py
                                    $<TARGET_FILE:cp-conformance> ~[large])
set_tests_properties(
  spec-coverage PROPERTIES TIMEOUT 900 ENVIRONMENT
                           "CP_ADAPTER=host;CP_HOST_DEVICES=2;CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

# The public headers each stand alone, in the oldest and the newest language.
foreach(header cp adapter)
  foreach(standard c99 c2x c++11 c++2b)
    if(standard MATCHES "\\+")
      set(compiler ${CMAKE_CXX_COMPILER} -x c++ -Wold-style-cast)
    else()
      set(compiler ${CMAKE_C_COMPILER} -x c -Wstrict-prototypes)
    endif()
    add_test(NAME header-${header}-${standard}
             COMMAND ${compiler} -std=${standard} -pedantic-errors -Wall -Wextra -Wshadow -Wundef -Werror
                     -fsyntax-only -I${PROJECT_SOURCE_DIR}/include -include cp/${header}.h /dev/null)
  endforeach()
endforeach()
