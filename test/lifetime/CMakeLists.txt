# Two libraries that the program links, and two plug-ins that it loads, all from one source.
function(cp_add_lifetime_module name type value)
  add_library(lifetime_${name} ${type} module.cpp)
  target_compile_definitions(lifetime_${name} PRIVATE MODULE_ENTRY=${name}_module MODULE_VALUE=${value})
  target_link_libraries(lifetime_${name} PRIVATE cp::loader)
endfunction()
cp_add_lifetime_module(left SHARED 100)
cp_add_lifetime_module(right SHARED 200)
cp_add_lifetime_module(first MODULE 300)
cp_add_lifetime_module(second MODULE 400)

add_executable(test-lifetime lifetime.cpp)
target_link_libraries(test-lifetime PRIVATE lifetime_left lifetime_right cp::loader cp_support)
add_dependencies(test-lifetime lifetime_first lifetime_second cp_adapter_host)

cp_add_lifetime_run(host CP_ADAPTER=host)
