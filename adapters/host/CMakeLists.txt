add_subdirectory(code)
cp_add_adapter(host SOURCES adapter.cpp pool.cpp queue.cpp runtime.cpp sharing.cpp streaming.cpp LIBRARIES cp_host_code)
