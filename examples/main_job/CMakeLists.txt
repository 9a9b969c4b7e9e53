foreach(language c cpp)
  add_executable(main-job-${language} main_job.${language})
  target_link_libraries(main-job-${language} PRIVATE cp::loader)
  add_dependencies(main-job-${language} cp_adapters)
  add_test(NAME example-${language} COMMAND main-job-${language})
  set_tests_properties(
    example-${language} PROPERTIES ENVIRONMENT "CP_ADAPTER=host;CP_LAYERS=validate;CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
                                   FAIL_REGULAR_EXPRESSION "libcp validation")
endforeach()
