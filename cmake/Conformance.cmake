# Runs of the suites that test any adapter. Each fails if a stand-in driver prints "rule broken".

# cp_add_conformance_run(name ENVIRONMENT CP_ADAPTER=... [ARGUMENTS ...] [LAUNCHER script]): the test
# conformance-<name>, with the validation layer on. Its feature table is written to conformance-<name>.json
# in the build tree.
function(cp_add_conformance_run name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "LAUNCHER" "ENVIRONMENT;ARGUMENTS")
  if(CP_SANITIZE MATCHES thread)
    list(APPEND ARG_ARGUMENTS ~[large]) # TSan's shadow of 9 GiB is several times that.
  endif()
  add_test(NAME conformance-${name}
           COMMAND ${ARG_LAUNCHER} $<TARGET_FILE:cp-conformance>
                   --json ${PROJECT_BINARY_DIR}/conformance-${name}.json ${ARG_ARGUMENTS})
  set_tests_properties(
    conformance-${name}
    PROPERTIES TIMEOUT 900
               FAIL_REGULAR_EXPRESSION "libcp validation: leaked|was released, or never was|rule broken"
               ENVIRONMENT "CP_LAYERS=validate;CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${ARG_ENVIRONMENT}")
endfunction()

# cp_add_exit_run(name CP_ADAPTER=...): the tests at-exit-<name>-cold and -warm. The disk caches are off, so that each
# build needs its compiler.
function(cp_add_exit_run name)
  foreach(mode cold warm)
    add_test(NAME at-exit-${name}-${mode} COMMAND test-at-exit ${mode})
    set_tests_properties(at-exit-${name}-${mode} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "rule broken"
                         ENVIRONMENT "CP_CACHE_SIZE=0;POCL_KERNEL_CACHE=0;${ARGN}")
  endforeach()
endfunction()

# cp_add_lifetime_run(name CP_ADAPTER=...): the test lifetime-<name>.
function(cp_add_lifetime_run name)
  add_test(NAME lifetime-${name} COMMAND test-lifetime)
  set_tests_properties(lifetime-${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "rule broken"
                       ENVIRONMENT "CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${ARGN}")
endfunction()

# cp_add_parity_run(name CP_ADAPTER=...): the test parity-<name>, which runs the portable examples.
function(cp_add_parity_run name)
  add_test(NAME parity-${name} COMMAND test-parity WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(parity-${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "rule broken"
                       ENVIRONMENT "CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${ARGN}")
endfunction()
