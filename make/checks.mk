# Tests and lint.
PYTHON ?= /usr/bin/python3
SANITIZERS := -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
# A file's tests stay in one process, where they share what they build. TEST_JOBS=1 needs no xdist.
# One process more than cores uses the time that tests spend waiting.
TEST_JOBS ?= $(shell expr $$(nproc) + 1)
IN_PARALLEL = $(if $(filter-out 1,$(TEST_JOBS)),--numprocesses=$(TEST_JOBS) --dist=loadfile)
# Make has a LINT of its own.
ifeq ($(origin LINT),default)
LINT := $(filter-out build/ baselines/ docs/,$(wildcard */)) .ci
endif

sources = $(shell find $(LINT) -type f \( $1 \) | sort)
C_SOURCES = $(call sources,-name '*.c')
FORMATTED = $(call sources,-name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp')
SHELL_SCRIPTS = $(call sources,-name '*.sh' -o -name '*.bash' -o -name '*.sbatch' -o -path .ci/run)
PYTHON_FILES = $(call sources,-name '*.py')
when = $(if $(strip $2),$1 $2)

.PHONY: test test-programs sanitized lint tidy format
test: test-programs ## Run the tests, with the GPU's if there is one
	@KERNELGATE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -p no:benchmark $(IN_PARALLEL) $(or $(TESTS),tests)

FIXTURES := $(patsubst tests/workloads/%/,%,$(wildcard tests/workloads/*/))
# The tests use a sanitized runner if there is one, so an old one must not stay.
test-programs: all $(FIXTURES:%=$(BUILD)/fixtures/cpu/%.so) $(BUILD)/stats.so \
	$(if $(WITH_CUDA),$(FIXTURES:%=$(BUILD)/fixtures/cuda/%.so)) $(if $(NO_SANITIZERS),,sanitized)
	$(if $(NO_SANITIZERS),@rm -f $(BUILD)/sanitized/kernelgate)

sanitized: | $(AFTER_SETUP)
	@$(MAKE) BUILD=$(BUILD)/sanitized DEVICE=cpu CFLAGS='$(SANITIZERS)' all

$(BUILD)/fixtures/cpu/%.so: $$(call objects,tests/workloads/$$*/*.c)
	$(call SHOW,LINK) $(CC) $(CFLAGS) $(LINK_MODULE)
$(BUILD)/fixtures/cuda/%.so: $$(call own_objects,tests/workloads/$$*)
	$(call SHOW,LINK) $(CXX) $(CFLAGS) $(LINK_MODULE) $(CUDA_LIBS)
# The tests call the statistics directly, to compare them with SciPy's.
$(BUILD)/stats.so: $(wildcard stats/*.[ch]) $(BUILD)/obj/c.flags
	$(call SHOW,LINK) $(CC) $(RUNNER_FLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared -o $@ $(filter %.c,$^) $$($(PKG_CONFIG) --libs gsl)
# The reader of INI files, by itself.
test-programs: $(BUILD)/print-ini
$(BUILD)/print-ini: tests/print_ini.c suite/config/ini.c $(patsubst %,$(BUILD)/obj/suite/util/%.c.o,error files progress text)
	$(call SHOW,LINK) $(CC) $(RUNNER_FLAGS) $(WARNINGS) $(if $(NO_SANITIZERS),$(CFLAGS),$(SANITIZERS)) $(LDFLAGS) \
		-o $@ $^ $(RUNNER_LIBS)

lint: | $(AFTER_SETUP) ## Check formatting and run the linters; LINT=DIR narrows it
	$(call when,@clang-format --dry-run --Werror,$(FORMATTED))
	$(call when,@shellcheck,$(SHELL_SCRIPTS))
	$(call when,@$(PYTHON) -m flake8,$(PYTHON_FILES))
	$(call when,@$(PYTHON) -m mypy --strict --ignore-missing-imports --explicit-package-bases --cache-dir $(BUILD)/mypy,$(filter-out tests/%,$(PYTHON_FILES)))
	@$(MAKE) -j$$(nproc) tidy

# The steps after which the analyser gives up on a function. This is clang's own limit.
ANALYZER_STEPS ?= 225000
TIDIED := $(BUILD)/tidy/$(ANALYZER_STEPS)
tidy: $(BUILD)/obj/c.flags $(C_SOURCES:%=$(TIDIED)/%.ok)

$(TIDIED)/%.ok: % .clang-tidy $$(wildcard $$(dir $$*)*.h) suite/include/kernelgate.h \
		| $(call precompiled,lint)
	$(call SHOW,TIDY) clang-tidy --quiet $< -- $(RUNNER_FLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS) 2>$@.log || { cat $@.log; exit 1; }
	@$(CC) $(if $(filter $<,$(RUNNER_SOURCES)),$(call with_precompiled,lint)) $(RUNNER_FLAGS) \
		-Wall -Wextra -Werror -fsyntax-only $< && touch $@

format: ## Reformat the C and CUDA sources
	$(call when,@clang-format -i,$(FORMATTED))
