# The wheel is what `make install` installs, without the sample workloads, and with the runner's
# libraries linked into it. Those are the system's, and only the C library is an older one.
WHEEL_FOLDER ?= $(BUILD)
WHEEL_BUILD := $(BUILD)/wheel
OLD_GLIBC := $(BUILD)/glibc-2.28
CONDA = $(shell command -v micromamba || command -v mamba || command -v conda)
CONDA_CREATE = $(or $(CONDA),$(error this needs micromamba or conda)) create -qy --override-channels -c conda-forge -p
FETCHED_SYSROOT = $(abspath $(OLD_GLIBC))/$(shell uname -m)-conda-linux-gnu/sysroot
SYSROOT ?= $(if $(CONDA),$(FETCHED_SYSROOT))

# With none, as when pip builds it, the wheel uses the libraries of the machine that built it.
BUNDLED = -liberty $(filter-out -lm -ldl,$(sort $(shell $(PKG_CONFIG) --static --libs-only-l $(PACKAGES))))
WHEEL_LIBS = -D_GNU_SOURCE packaging/missing_functions.c $(shell $(PKG_CONFIG) --libs-only-L $(PACKAGES)) \
	-Wl,-Bstatic,--start-group $(BUNDLED) -Wl,--end-group,-Bdynamic -ldl -lm -pthread
WHEEL_CC = $(CC)$(if $(SYSROOT), --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64 -L$(SYSROOT)/lib64 \
	-L$(SYSROOT)/usr/lib64 -idirafter /usr/include -idirafter /usr/include/$(shell $(CC) -print-multiarch))

.PHONY: wheel
wheel: | $(AFTER_SETUP) ## Build a wheel for pip in build/; with micromamba or conda, for glibc 2.28 and newer
	@$(if $(filter $(FETCHED_SYSROOT),$(SYSROOT)),$(MAKE) -s $(OLD_GLIBC)/fetched)
	@$(if $(SYSROOT),,echo "With no SYSROOT, from micromamba or conda, the wheel needs about this system's glibc." >&2)
	@rm -rf $(WHEEL_BUILD)/prefix $(WHEEL_BUILD)/kernelgate $(BUILD)/kernelgate-*.whl
	@$(MAKE) install BUILD=$(WHEEL_BUILD) DESTDIR= PREFIX=$(WHEEL_BUILD)/prefix NVCC= WORKLOADS= \
		CC=$(call quote,$(WHEEL_CC)) $(if $(BUNDLED),RUNNER_LIBS=$(call quote,$(WHEEL_LIBS))) >/dev/null
	@python3 -B packaging/write_wheel.py $(WHEEL_BUILD)/prefix $(call quote,$(WHEEL_FOLDER)) \
		$(foreach name,$(BUNDLED:-l%=lib%.a),$(shell $(CC) -print-file-name=$(name)))

$(OLD_GLIBC)/fetched:
	rm -rf $(OLD_GLIBC)
	$(CONDA_CREATE) $(abspath $(OLD_GLIBC)) sysroot_linux-$(subst x86_,,$(shell uname -m))=2.28
	@touch $@

WHEEL_TOOLS := $(BUILD)/wheel-tools
.PHONY: test-wheel
test-wheel: wheel test-programs ## Check that wheel with auditwheel and on glibc 2.28; needs micromamba or conda
	@test -x $(WHEEL_TOOLS)/bin/auditwheel || $(CONDA_CREATE) $(abspath $(WHEEL_TOOLS)) auditwheel patchelf
	@PATH="$$PATH:$(abspath $(WHEEL_TOOLS))/bin" KERNELGATE_WHEEL=$$(realpath $(WHEEL_FOLDER)/kernelgate-$(VERSION)-*_2_28_*.whl) \
		$(MAKE) test TESTS='tests/test_wheel.py tests/test_cmake.py'
