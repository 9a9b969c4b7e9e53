find_library(CP_MD_LIBRARY md REQUIRED)

add_library(cp_core STATIC
  adapter.cpp build.cpp builder.cpp bundle.cpp context.cpp device.cpp disk_cache.cpp event.cpp graph.cpp host_ranges.cpp
  includes.cpp kernel.cpp launch_copy.cpp memory.cpp memory_calls.cpp
  object.cpp parameter_names.cpp pool.cpp product.cpp program.cpp program_queries.cpp queue.cpp
  registrations.cpp variable.cpp variable_table.cpp ${CP_GENERATED}/core_table.cpp)
target_sources(cp_core PRIVATE peers.cpp route.cpp sharing.cpp staging.cpp ticket.cpp transfer.cpp transfer_kernels.cpp)
target_sources(cp_core PRIVATE host_function.cpp in_flight.cpp memory_frees.cpp)
cp_embed(cp_core transfer_source transfer_kernels.cu)
add_dependencies(cp_core cp_generated)
target_link_libraries(cp_core PUBLIC cp_api cp_policy PRIVATE ${CP_MD_LIBRARY})
