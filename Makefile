# Targets are thin: the logic lives in build/kernelgate. `make help` lists them.
# Conda's compilers export a BUILD of their own, which names the machine.
BUILD := $(or $(filter-out %-linux-gnu,$(BUILD)),build)
KERNELGATE := $(BUILD)/kernelgate

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# One shell word, whatever the variable holds.
quote = '$(subst ','\'',$1)'
option = $(if $(value $2),--$1 $(call quote,$(value $2)))
SELECTION = $(call option,device,DEVICE) $(call option,filter,FILTER)
ONLY_CHANGED = $(if $(filter-out 0,$(CHANGED)),--changed)
JUDGING = $(call option,threshold,THRESHOLD) $(if $(filter-out 0,$(STRICT)),--strict)

# `make -j setup regress` must install before it compiles.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

include $(sort $(wildcard make/*.mk))

.PHONY: all setup regress baseline clean help forget-verdict
all: runner modules ## Build the runner and the workloads

setup: ## Install the Debian or Ubuntu packages that the other goals need; alone, all
	@ci/setup.sh $(foreach goal,$(filter-out setup,$(MAKECMDGOALS)),$(call quote,$(goal)))

# First among the prerequisites, so that a build that fails leaves no earlier verdict behind.
# It removes only a report's files: three or more that show it, and the results beside them.
VERDICT_MARKS := ^<title>kernelgate report<|^<meta name=generator content=kernelgate>|^[^ ]+ \*\*kernelgate\*\* |^ "base_label": |^ <testsuite name="kernelgate" |^name,verdict,change,change_low,
forget-verdict:
	@cd $(BUILD)/report 2>/dev/null || exit 0; \
	set -- $$(LC_ALL=C grep -lsE '$(VERDICT_MARKS)' index.html summary.md junit.xml comparison.json comparison.csv); \
	[ $$# -lt 3 ] || rm -f $$(grep -ls '^ "machine": {' results.json base.json) "$$@"

regress: forget-verdict all ## Measure, check and compare with the baseline, or with revision BASE
	@$(KERNELGATE) regress $(SELECTION) $(JUDGING) $(call option,base,BASE) $(ONLY_CHANGED) $(call option,sanitize,SANITIZE) -o $(BUILD)/report $(ARGS)

baseline: all ## Record or refresh this hardware's baseline; report it against the last, or AGAINST
	@$(KERNELGATE) baseline $(SELECTION) $(call option,threshold,THRESHOLD) $(call option,against,AGAINST) -o $(BUILD)/report $(ARGS)

clean: ## Remove everything built
	rm -rf $(BUILD)

help: ## List the targets
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1|\2/p' Makefile make/*.mk | awk -F'|' '{printf "  make %-10s %s\n", $$1, $$2}'
	@echo "Variables: DEVICE=cpu FILTER='sobel/*' THRESHOLD=2 STRICT=1 BASE=REV CHANGED=1 SANITIZE=all CUDA_ARCH=90 ARGS='--flag'"
