add_subdirectory(code)
cp_add_adapter(host SOURCES adapter.cpp pool.cpp queue.cpp runtime.cpp streaming.cpp LIBRARIES cp_host_code)
