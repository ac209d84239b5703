# The runner, its CUDA back end, and a CPU and a CUDA module for each folder in kernels/.
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
PACKAGES := glib-2.0 jansson gsl libpng libelf
SHOW = @printf '  %-5s %s\n' $1 $@ >&2; mkdir -p $(@D);

include make/toolchain/conda.mk make/toolchain/cuda.mk
CFLAGS ?= -O2 -g

# Asked for in each recipe, because `make setup` may install the packages in this same run.
RUNNER_FLAGS = -std=c11 -D_GNU_SOURCE -Isuite -Isuite/include -I. \
	$$($(PKG_CONFIG) --cflags $(PACKAGES) | sed -E 's/(^| )-I/ -isystem /g')
RUNNER_LIBS = -liberty $$($(PKG_CONFIG) --libs $(PACKAGES)) -ldl -lm -pthread
# Without contraction, a reference rounds alike on every host.
MODULE_FLAGS := -std=c11 -D_GNU_SOURCE -Isuite/include -fPIC -fvisibility=hidden \
	-ffp-contract=off -fno-math-errno
LINK_MODULE = -shared -Wl,-z,defs $(LDFLAGS) -o $@ $(filter %.o,$^) -lm -pthread

RUNNER_SOURCES := $(filter-out suite/cuda/% suite/inject/%,$(wildcard suite/*.c suite/*/*.c stats/*.c))
RUNNER_OBJECTS := $(RUNNER_SOURCES:%=$(BUILD)/obj/%.o)
ALL_WORKLOADS := $(patsubst kernels/%/,%,$(wildcard kernels/*/))
# The gate names those that it needs of a base. If this revision lacks one, any other may be it.
WORKLOADS ?= $(or $(if $(filter-out $(ALL_WORKLOADS),$(GATE_NEEDS)),,$(GATE_NEEDS)),$(ALL_WORKLOADS))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(wildcard $1))
own_objects = $(filter-out $(call objects,$1/peer_*),$(call objects,$1/*.c $1/*.cu))
# A workload names the libraries it needs, such as -lcublas, in a file called `libraries`.
libraries = $(strip $(file <$1/libraries))

.PHONY: runner modules FORCE
.SECONDARY:
runner: $(KERNELGATE) $(if $(WITH_CUDA),$(BUILD)/backend-cuda.so) $(BUILD)/plots $(BUILD)/scripts
modules: $(WORKLOADS:%=$(BUILD)/modules/cpu/%.so) $(if $(WITH_CUDA),$(WORKLOADS:%=$(BUILD)/modules/cuda/%.so)) ## Build only the workloads
	@rm -f $(filter-out $(addprefix %/,$(ALL_WORKLOADS:=.so)),$(wildcard $(BUILD)/modules/*/*.so))

# Rewritten only when their text changes, so that new flags or a deleted source force a rebuild.
remember = @mkdir -p $(@D); echo $(call quote,$1) | cmp -s - $@ || echo $(call quote,$1) >$@
$(BUILD)/obj/c.flags: FORCE | $(AFTER_SETUP)
	$(WARN_OF_GPUS)
	$(call remember,$(CC) $(CFLAGS) $(WARNINGS) $(LDFLAGS))
$(BUILD)/obj/cuda.flags: FORCE | $(AFTER_SETUP)
	$(CHECK_TOOLKIT)
	$(call remember,$(NVCC) $(CUDA_FLAGS) $(shell $(NVCC) --version | tail -n 1))
$(BUILD)/obj/%.sources: FORCE
	$(call remember,$(wildcard $*/*.c $*/*/*.c $*/*.cu) $(call libraries,$*))

# PRECOMPILE=1 reads GLib's headers once, for a build from nothing. It would defeat ccache.
precompiled = $(if $(PRECOMPILE),$(BUILD)/precompiled/$1.gch)
with_precompiled = $(if $(PRECOMPILE),-include $(BUILD)/precompiled/$1)
$(BUILD)/precompiled/%.gch: $(BUILD)/obj/c.flags
	$(call SHOW,CC) $(CC) $(RUNNER_FLAGS) $(if $(filter build,$*),$(CFLAGS)) \
		-include glib.h -include jansson.h -x c-header /dev/null -o $@

$(RUNNER_OBJECTS): $(BUILD)/obj/%.o: % $(BUILD)/obj/c.flags | $(call precompiled,build)
	$(call SHOW,CC) $(CC) $(call with_precompiled,build) $(RUNNER_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@
$(BUILD)/obj/%.c.o: %.c $(BUILD)/obj/c.flags
	$(call SHOW,CC) $(CC) $(MODULE_FLAGS) $(WARNINGS) -ftree-vectorize $(CFLAGS) -MMD -MP -c $< -o $@
$(BUILD)/obj/suite/%.cu.o: CUDA_FLAGS_HERE := -Isuite
$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/obj/cuda.flags
	$(call SHOW,NVCC) $(NVCC) $(CUDA_FLAGS) $(CUDA_FLAGS_HERE) \
		-DKG_BUILD_FLAGS='"$(subst $(comma), ,$(CUDA_CODE))"' -MMD -MP -MF $(@:.o=.d) -c $< -o $@
comma := ,

$(KERNELGATE): $(RUNNER_OBJECTS) $(BUILD)/obj/suite.sources
	$(call SHOW,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(RUNNER_OBJECTS) $(RUNNER_LIBS)
$(BUILD)/backend-cuda.so: $(call objects,suite/cuda/*.cu)
	$(call SHOW,LINK) $(CXX) $(LINK_MODULE) $(CUDA_LIBS) -ldl
$(BUILD)/modules/cpu/%.so: $$(call objects,kernels/$$*/*.c) $(BUILD)/obj/kernels/%.sources
	$(call SHOW,LINK) $(CC) $(CFLAGS) $(LINK_MODULE)
$(BUILD)/modules/cuda/%.so: $$(call own_objects,kernels/$$*) $(BUILD)/obj/kernels/%.sources
	$(call SHOW,LINK) $(CXX) $(CFLAGS) $(LINK_MODULE) $(CUDA_LIBS) $(call libraries,kernels/$*)

# The runner looks for its files beside itself, built or installed.
$(BUILD)/plots:
	@mkdir -p $(@D); ln -sfnr plots $@
$(BUILD)/scripts:
	@mkdir -p $(@D); ln -sfnr suite/scripts $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
