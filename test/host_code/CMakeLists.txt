cp_add_test(host_code SOURCES harness.cpp barriers.cpp division.cpp language.cpp linking.cpp lockstep.cpp mathematics.cpp policies.cpp
                              vectoriser.cpp warps.cpp
            LIBRARIES cp_target_cpu)
