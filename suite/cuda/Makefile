# Builds the back end for an installation that came without one, as a wheel does, with the toolkit
# that builds the user's modules. The runner calls this in its cache, where `home` leads to its own
# files, and loads the file whose name is printed.
override NVCCFLAGS := -O3
override DEVICE := cuda
include home/make/toolchain/cuda.mk

KEY := $(firstword $(shell { echo $(CUDA_FLAGS) $(CUDA_LIBS); $(NVCC) --version; \
	cat home/suite/*/* home/include/*; } 2>/dev/null | sha256sum))
OBJECTS := $(patsubst home/suite/cuda/%,$(KEY)/%.o,$(wildcard home/suite/cuda/*.cu))

.PHONY: name
name: $(KEY)/backend-cuda.so
	@echo $<

$(KEY)/backend-cuda.so:
	$(if $(CUDA_ARCH),,$(error $(NVCC) knows none of the GPUs that nvidia-smi lists))
	$(CHECK_TOOLKIT)
	@mkdir -p $(@D)
	@$(MAKE) -B -f $(firstword $(MAKEFILE_LIST)) $(OBJECTS) >&2
	@$(CXX) -shared -Wl,-z,defs -o $@.part $(OBJECTS) -lm -pthread $(CUDA_LIBS) -ldl
	@mv $@.part $@

$(KEY)/%.o: home/suite/cuda/%
	@$(NVCC) $(CUDA_FLAGS) -Ihome/suite -Ihome/include -c $< -o $@
