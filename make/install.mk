# An installed tree holds no absolute path, so it can be moved.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define KERNELGATE_VERSION "\(.*\)"/\1/p' suite/main.c)
ARCHIVE := $(BUILD)/kernelgate-$(VERSION).tar.gz

# No shell has expanded the ~ in PREFIX=~/.local, unless it was bash.
installed = $(call quote,$(DESTDIR)$(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(subst ~,$(HOME),$(PREFIX)),$(PREFIX))/$1)
HOME_FOLDER := lib/kernelgate
MANUAL := share/man/man1/kernelgate.1
COMPLETION := share/bash-completion/completions/kernelgate
PKG_CONFIG_FILE := lib/pkgconfig/kernelgate.pc
CMAKE_PACKAGE := lib/cmake/kernelgate
SHARED_FILES := include/kernelgate.h $(PKG_CONFIG_FILE) $(MANUAL) $(COMPLETION) \
	$(addprefix $(CMAKE_PACKAGE)/kernelgate-,config.cmake config-version.cmake)
PACKED = $(call installed,$(HOME_FOLDER)/files.tar)
# For a runner that is installed without a CUDA back end, and builds one when a module needs it.
BACKEND_SOURCES := suite/cuda $(addprefix suite/worker/,backend.h control_work.h patterns.h) make/toolchain/cuda.mk
SHIPPED = plots templates ci/github ci/gitlab ci/slurm ci/kernelgate-ci $(BACKEND_SOURCES)
BUILT = kernelgate tracer.so $(if $(WITH_CUDA),backend-cuda.so) \
	$(foreach backend,cpu $(if $(WITH_CUDA),cuda),$(WORKLOADS:%=modules/$(backend)/%.so))

.PHONY: install uninstall dist
install: all $(BUILD)/kernelgate.1 $(BUILD)/kernelgate.pc $(BUILD)/kernelgate-config-version.cmake ## Install under PREFIX (/usr/local), staged in DESTDIR
	@packaging/remove-installed.sh --to-replace $(call installed,) $(SHARED_FILES)
	@install -d $(call installed,$(HOME_FOLDER)) $(call installed,bin)
	@tar -cf $(PACKED) --exclude=__pycache__ --mode=u+w,a+rX,go-w $(SHIPPED) \
		-C suite include scripts -C $(call quote,$(abspath $(BUILD))) $(BUILT)
	@umask 022; tar -tf $(PACKED) >$(call installed,$(HOME_FOLDER)/installed-files)
	@umask 022; tar -xmf $(PACKED) --no-same-owner -C $(call installed,$(HOME_FOLDER))
	@rm $(PACKED)
	@ln -sfn ../$(HOME_FOLDER)/kernelgate $(call installed,bin/kernelgate)
	@install -Dm644 suite/include/kernelgate.h $(call installed,include/kernelgate.h)
	@install -Dm644 $(BUILD)/kernelgate.pc $(call installed,$(PKG_CONFIG_FILE))
	@install -Dm644 -t $(call installed,$(CMAKE_PACKAGE)) packaging/kernelgate-config.cmake $(BUILD)/kernelgate-config-version.cmake
	@install -Dm644 $(BUILD)/kernelgate.1 $(call installed,$(MANUAL))
	@install -Dm644 packaging/completion.bash $(call installed,$(COMPLETION))
	@echo Installed $(call installed,bin/kernelgate)
	@$(if $(WITH_CUDA),,echo "Its sample workloads run on the CPU alone: for a GPU they need nvcc, and a GPU or CUDA_ARCH.")

uninstall: ## Remove what install put under PREFIX
	@packaging/remove-installed.sh $(call installed,) $(SHARED_FILES)

dist: ## Pack the sources of the last commit into an archive in build/
	@mkdir -p $(BUILD)
	git archive --prefix=kernelgate-$(VERSION)/ $(ARCHIVE_OPTIONS) -o $(ARCHIVE) HEAD
	@git diff --quiet HEAD || echo "The archive leaves out your uncommitted changes." >&2

$(BUILD)/kernelgate.1: $(KERNELGATE) packaging/manual.py packaging/manual.1.in
	$(call SHOW,MAN) python3 packaging/manual.py $(KERNELGATE) >$@
$(BUILD)/kernelgate.pc $(BUILD)/kernelgate-config-version.cmake: $(BUILD)/%: packaging/%.in suite/main.c
	$(call SHOW,GEN) sed 's/@VERSION@/$(VERSION)/' $< >$@

# What `init` and `--include-dir` look for beside a runner that is not installed.
runner: $(BUILD)/templates $(BUILD)/ci $(BUILD)/include
$(BUILD)/templates $(BUILD)/ci:
	@mkdir -p $(@D); ln -sfnr $(@F) $@
$(BUILD)/include:
	@mkdir -p $(@D); ln -sfnr suite/include $@
