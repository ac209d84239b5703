# make baseline, then make regress. Variables: BASE=REV DEVICE=cpu FILTER='series/*' THRESHOLD=2 CHANGED=1 STRICT=1
# SANITIZE=all CUDA_ARCH=90 AGAINST=FILE ARGS='--flag', and KERNELGATE=/absolute/path if that is not on the PATH.
# make bisect GOOD=REV finds the commit that made a case slower or wrong.

# The folders of your .c, .cu and header files, or single files, such as: . ../src ../lib/gemm.cu
SOURCES ?= .
# Libraries for the GPU modules, such as -lcublas. Those in LDLIBS go into the CPU's as well.
CUDA_LDLIBS ?=
KERNELGATE ?= kernelgate
CFLAGS ?= -O2 -g -Wall
NVCCFLAGS ?= -O3 -std=c++17 -lineinfo
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))

quote = '$(subst ','\'',$1)'
option = $(if $(value $2),--$1 $(call quote,$(value $2)))
GATE = $(call quote,$(KERNELGATE))
OPTIONS = $(call option,device,DEVICE) $(call option,filter,FILTER) $(call option,threshold,THRESHOLD)

.PHONY: regress baseline check record trend bisect merge clean modules forget-verdict FORCE
.DEFAULT_GOAL := modules
.DELETE_ON_ERROR:

# First among the prerequisites, so that a build that fails leaves no earlier verdict behind.
# It removes only a report's files: three or more that show it, and the results beside them.
VERDICT_MARKS := ^<title>kernelgate report<|^<meta name=generator content=kernelgate>|^[^ ]+ \*\*kernelgate\*\* |^ "base_label": |^ <testsuite name="kernelgate" |^name,verdict,change,change_low,
forget-verdict:
	@cd build/report 2>/dev/null || exit 0; \
	set -- $$(LC_ALL=C grep -lsE '$(VERDICT_MARKS)' index.html summary.md junit.xml comparison.json comparison.csv); \
	[ $$# -lt 3 ] || rm -f $$(grep -ls '^ "machine": {' results.json base.json) "$$@"
regress: forget-verdict modules
	@$(GATE) regress $(OPTIONS) $(call option,base,BASE) $(call option,sanitize,SANITIZE) $(if $(filter-out 0,$(CHANGED)),--changed) $(if $(filter-out 0,$(STRICT)),--strict) -o build/report $(ARGS)
baseline: modules
	@$(GATE) baseline $(OPTIONS) $(call option,against,AGAINST) -o build/report $(ARGS)
check: modules
	@$(GATE) check $(call option,device,DEVICE) $(call option,filter,FILTER) $(ARGS)
record:
	@$(GATE) record build/report/results.json $(ARGS)
trend:
	@$(GATE) trend $(ARGS)
bisect:
	@$(GATE) bisect $(call option,good,GOOD) $(call option,bad,BAD) $(OPTIONS) $(ARGS)
merge:
	@$(GATE) merge $(SHARDS) --report build/report $(call option,filter,FILTER) $(call option,threshold,THRESHOLD) $(if $(filter-out 0,$(STRICT)),--strict) $(ARGS)
clean:
	rm -rf build

# ---- Which files ----
# A gate file is one that says KG_MODULE, and each becomes a module. The other files are a library that
# modules link with, except for those that have a main() or that another file includes.
FOLDERS := $(patsubst %/.,%,$(wildcard $(SOURCES:=/.)))
FILES := $(sort $(patsubst ./%,%,$(subst //,/,$(wildcard $(SOURCES) $(FOLDERS:=/*)))))
CODE := $(filter %.c %.cu,$(FILES))
GATES := $(shell grep -lE '^[^/*]*\bKG_MODULE\b' $(CODE) /dev/null)
PROGRAMS := $(shell grep -lE '^[^/*]*\bint\s+main\b' $(CODE) /dev/null)
included_by = $(foreach file,$1,$(foreach name,$(shell sed -nE 's/^[^/*]*\binclude\s*["<]([^">]+\.cu?)[">].*/\1/p' $(file)),\
	$(firstword $(wildcard $(dir $(file))$(name) $(FOLDERS:=/$(name))))))
INCLUDED := $(call included_by,$(filter-out $(PROGRAMS),$(filter %.c %.cu %.h %.cuh,$(FILES))))
INCLUDED := $(shell realpath -s --relative-to=. . $(INCLUDED) $(call included_by,$(INCLUDED)))
LIBRARY := $(filter-out $(GATES) $(PROGRAMS) $(INCLUDED),$(CODE))

# ---- Which compilers ----
INCLUDE := $(FOLDERS:%=-I%) -I$(call quote,$(or $(shell $(GATE) --include-dir),$(error put kernelgate on the PATH)))
GPUS = $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep '^[0-9]')
ARCHS := $(sort $(subst .,,$(or $(CUDA_ARCH:sm_%=%),$(GPUS))))
CUDA_FLAGS := $(NVCCFLAGS) $(foreach arch,$(ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch))
# Distributions and conda put gcc's own options into CPPFLAGS and LDLIBS, and nvcc refuses those.
comma := ,
for_nvcc = $(filter-out -O% -W%,$(patsubst -pthread,-Xcompiler=-pthread,$(patsubst -Wl$(comma)%,-Xlinker=%,$1)))
RELEASE = $(shell $(NVCC) --version | sed -nE 's/.*release ([0-9]+\.[0-9]+).*/\1/p')
WHY_NO_CUDA := $(or $(if $(filter cpu,$(DEVICE)),DEVICE=cpu was given),\
	$(if $(NVCC),,there is no nvcc (name one with NVCC=PATH)),\
	$(if $(ARCHS),,there is no GPU (to build for another machine's, name it as in CUDA_ARCH=90)))

# ---- Building ----
# @ stands for .., so that all objects stay in build/.
objects = $(patsubst %,build/objects/%.o,$(subst ../,@/,$1))
module = $(patsubst %,build/modules/$1/%.so,$(subst /,-,$(subst ../,@/,$(2:.c=))))
MODULES := $(strip $(call module,cpu,$(filter %.c,$(GATES))) $(if $(WHY_NO_CUDA),,$(call module,cuda,$(GATES))))
$(foreach gate,$(GATES),$(eval $(call module,cpu,$(gate)) $(call module,cuda,$(gate)): $(call objects,$(gate))))
# Without a gate file in C, the CPU cannot stand in for a missing GPU.
ifeq ($(sort $(suffix $(GATES))),.cu)
DEVICE ?= cuda
endif

modules: build/sources $(MODULES)
	$(if $(GATES),,$(error No .c or .cu file in SOURCES ($(SOURCES)) says KG_MODULE, so there is nothing to gate))
	$(if $(MODULES),,$(error Nothing can run: every gate file is a .cu file, and $(WHY_NO_CUDA)))
	$(and $(WHY_NO_CUDA),$(filter %.cu,$(CODE)),@echo $(call quote,Left out the .cu files: $(WHY_NO_CUDA)) >&2)

# The linker lists the files that it took, and a module is linked again when one of those changes.
linked = $(patsubst build/modules/%,build/objects/%.linked,$1)
LIST_LINKED = -Xlinker -t >$(call linked,$@)
taken_by = $(filter-out build/%.o,$(wildcard $(shell cat $(call linked,$1) 2>/dev/null | tr '()' '  ')))
$(foreach made,$(MODULES),$(eval $(made): $(call taken_by,$(made))))
OWN = $(filter build/objects/%.o,$^) $<
build/modules/cpu/%.so: build/cpu.a
	$(CC) -shared -o $@ $(OWN) -lm $(LDLIBS) $(LIST_LINKED)
# KG_GPU_HOOK is a weak reference, which by itself takes nothing from a library, so the hooks are named.
HOOKS = $$(nm $(OWN) | awk '$$1 == "w" {used[$$2]} $$2 ~ /[TW]/ {defined[$$3]} END {for (f in used) if (f in defined) print "-Xlinker=-u," f}')
# Line tables hold paths. Set apart, their size moves no address, and so no fingerprint.
APART := -Xlinker=--section-start=.nv_fatbin=0x40000000
build/modules/cuda/%.so: build/cuda.a
	$(NVCC) $(CUDA_FLAGS) -shared $(APART) -o $@ $(OWN) $(HOOKS) $(CUDA_LDLIBS) $(call for_nvcc,$(LDLIBS)) $(LIST_LINKED)

# The trial link refuses a function that two files define, where a library would give the first.
build/cpu.a: $(call objects,$(filter %.c,$(LIBRARY)))
build/cuda.a: $(call objects,$(LIBRARY))
build/cpu.a build/cuda.a: build/sources
	@$(CC) -shared -o $@ $(filter %.o,$^) -lm && rm $@
	@$(AR) qc $@ $(filter %.o,$^)

.SECONDEXPANSION:
build/objects/%.c.o: $$(subst @/,../,$$*).c build/c.flags
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) $(INCLUDE) -fPIC -MMD -MP -c $< -o $@
build/objects/%.cu.o: $$(subst @/,../,$$*).cu build/cuda.flags
	@mkdir -p $(@D)
	$(NVCC) $(CUDA_FLAGS) $(call for_nvcc,$(CPPFLAGS)) $(INCLUDE) -Xcompiler=-fPIC -MMD -MP -c $< -o $@

# These are rewritten only when their text changes, so that new flags or a deleted file force a rebuild.
remember = @mkdir -p $(@D); echo $(call quote,$1) | cmp -s - $@ || echo $(call quote,$1) >$@
build/c.flags: FORCE
	$(call remember,$(CC) $(CFLAGS) $(CPPFLAGS) $(FOLDERS))
build/cuda.flags: FORCE
	$(if $(filter-out 7.% 8.% 9.% 10.% 11.%,$(RELEASE)),,$(error kernelgate needs CUDA 12.0 or newer, and \
		$(NVCC) is $(or $(RELEASE),no working nvcc). Name another with NVCC=PATH, or leave CUDA out with DEVICE=cpu))
	$(call remember,$(NVCC) $(RELEASE) $(CUDA_FLAGS) $(CPPFLAGS) $(FOLDERS))
# A module that this build does not make would run old code, so it goes.
build/sources: FORCE
	$(foreach path,$(SOURCES),$(if $(wildcard $(path)),,$(error SOURCES names $(path), which does not exist)))
	@mkdir -p build/modules/cpu build/modules/cuda build/objects/cpu build/objects/cuda; rm -f $(filter-out $(MODULES),$(wildcard build/modules/cpu/*.so build/modules/cuda/*.so))
	$(call remember,$(GATES) $(LIBRARY) $(CUDA_LDLIBS) $(LDLIBS))

-include $(wildcard $(patsubst %.o,%.d,$(call objects,$(CODE))))
