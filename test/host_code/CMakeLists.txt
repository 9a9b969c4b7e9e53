cp_add_test(host_code SOURCES harness.cpp barriers.cpp language.cpp linking.cpp policies.cpp LIBRARIES cp_host_code)
