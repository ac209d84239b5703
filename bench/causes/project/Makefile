NVCC ?= $(firstword $(shell command -v nvcc) /usr/local/cuda/bin/nvcc)
NVCCFLAGS := -O3 -g -lineinfo -std=c++17 -arch=$(or $(ARCH),native) -Xcompiler=-fPIC

all: build/gate.so build/program build/solver
build/gate.so: build/gate.o build/kernels.o
	$(NVCC) $(NVCCFLAGS) -shared -o $@ $^
build/program: build/program.o build/kernels.o
	$(NVCC) $(NVCCFLAGS) -o $@ $^
build/solver: build/solver.o
	$(NVCC) $(NVCCFLAGS) -o $@ $^ -ldl
build/%.o: %.cu kernels.h
	@mkdir -p build
	$(NVCC) $(NVCCFLAGS) -I"$(KERNELGATE_INCLUDE)" -c $< -o $@
