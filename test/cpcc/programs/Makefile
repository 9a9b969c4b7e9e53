# As one writes it for nvcc.
NVCC = nvcc
FLAGS = -std=c++14 -O3 -arch=sm_60 -Xcompiler -Wall,-fopenmp -Xcompiler -fshort-enums --use_fast_math -MMD -MP

program: kernel.o main.o count.o
	$(NVCC) -arch=sm_60 $^ -o $@ -L/usr/local/cuda/lib64 -lcudart -lgomp

%.o: %.cu
	$(NVCC) $(FLAGS) -c $< -o $@
%.o: %.cpp
	$(NVCC) $(FLAGS) -I/usr/local/cuda/include -c $< -o $@
%.o: %.c
	$(NVCC) -c $< -o $@

-include kernel.d main.d
