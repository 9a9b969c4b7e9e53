add_executable(cp-matvec)
# sm_60 stands for every NVIDIA GPU, so that `scripts/demo --pack` can be run on a machine with none.
cp_target_sources(cp-matvec SOURCES matvec.cu OPTIONS -arch=sm_60)
